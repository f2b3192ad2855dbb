from django.urls import path

from webapp.learning import api, models_api
from webapp.paths import project_api

urlpatterns = [
    project_api(
        path("learning", api.Kinds.as_view()),
        path("learning/<slug:kind>", api.Learning.as_view()),
        path("learning/<slug:kind>/progress", api.Progress.as_view()),
        path("learning/<slug:kind>/retrain", api.Retrain.as_view()),
        path("learning/<slug:kind>/paper", api.PaperModel.as_view()),
        path("learning/<slug:kind>/rollback", api.Rollback.as_view()),
        path("learning/<slug:kind>/trial", api.EndTrial.as_view()),
        path("learning/<slug:kind>/automatic", api.Automatic.as_view()),
        path("learning/<slug:kind>/automatic/undo", api.UndoAutomatic.as_view()),
        path("models", models_api.Models.as_view()),
        path("models/<int:pk>", models_api.OneModel.as_view()),
        path("models/<int:pk>/file", models_api.ModelFile.as_view()),
        path("models/<int:pk>/labels", models_api.Labels.as_view()),
        path("models/<int:pk>/gallery", models_api.Gallery.as_view()),
        path("models/<int:pk>/compare", models_api.Compare.as_view()),
        path("models/<int:pk>/resume", models_api.Resume.as_view()),
        path("models/<int:pk>/promote", models_api.Promote.as_view()),
        path("models/<int:pk>/trial", models_api.StartTrial.as_view()),
    ),
]
