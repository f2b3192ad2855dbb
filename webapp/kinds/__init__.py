"""Where rows meet models: one module for each kind of finding."""

# The first also proposes the mends for drawn boxes and imported findings.
KINDS = {
    "roads": "webapp.kinds.roads.Roads",
    "controls": "webapp.kinds.controls.Controls",
    "places": "webapp.kinds.places.Places",
}
