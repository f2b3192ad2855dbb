"""Crowdworkers' street photos, and the archive of each place's signs."""

TASKS = {
    "match": "webapp.photos.matching.match_photos",
    "index": "webapp.photos.index.reconcile",
    "archive": "webapp.photos.archive.write_zip",
    "unlist": "webapp.photos.importing.unlist_places",
}
IMPORTERS = {
    "places": "webapp.photos.importing.PlacesImporter",
    "recogniser": "webapp.photos.matchers.RecogniserImporter",
}
CHORES = ["webapp.photos.services.resume_matching", "webapp.photos.archive.resume_reconciling"]
