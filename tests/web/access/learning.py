import msgspec

from ml.runtime.weights import Weights
from tests.web.access import API, PAGE

_METHODS = {
    "learning": ["GET"],
    "learning/<kind>": ["GET", "PATCH"],
    "learning/<kind>/progress": ["GET"],
    "learning/<kind>/trial": ["DELETE"],
    "learning/<kind>/automatic": ["PUT", "DELETE"],
    **{f"learning/<kind>/{act}": ["POST"] for act in ("retrain", "rollback", "paper")},
    "learning/<kind>/automatic/undo": ["POST"],
    "models": ["GET", "POST"],
    "models/<pk>": ["GET", "DELETE"],
    **{f"models/<pk>/{part}": ["GET"] for part in ("file", "labels", "gallery")},
    **{f"models/<pk>/{act}": ["POST"] for act in ("compare", "resume", "promote", "trial")},
}
LEAST_NEEDED = {
    f"{PAGE}/models/": {"ANY": "admin"},
    **{f"{API}/{path}": dict.fromkeys(methods, "admin") for path, methods in _METHODS.items()},
}


def rows(admin, mapper):
    weights = Weights.shipped("curves")
    version = admin.project.versions.create(kind="roads", card=msgspec.to_builtins(weights.card))
    weights.save(version.path)
    return {"models": version.pk}
