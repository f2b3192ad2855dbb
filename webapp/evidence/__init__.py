"""Uploaded files: maps, evidence, traces and imagery."""

TASKS = {
    "import": "webapp.evidence.importing.import_upload",
    "discard": "webapp.evidence.services.discard",
}
IMPORTERS = {
    "map": "webapp.evidence.importing.MapImporter",
    "evidence": "webapp.evidence.importing.LayerEvidenceImporter",
    "traces": "webapp.evidence.traces.TracesImporter",
    "imagery": "webapp.evidence.importing.ImageryImporter",
}
CHORES = ["webapp.evidence.services.purge_unused_layers"]
