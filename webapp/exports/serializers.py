"""What the export endpoints take and give."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.accounts.access import Role, allows
from webapp.exports.formats import FORMATS
from webapp.exports.models import Batch


class ExportSerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(FORMATS))
    filters = serializers.DictField(required=False, help_text="Those of the list of findings.")


class MarkSerializer(serializers.Serializer):
    source = serializers.RegexField(  # type: ignore[assignment]
        r"^([a-z_]+|upload:\d+|background:[\s\S]+)$", max_length=220
    )
    usable = serializers.BooleanField()


class NamedEditSerializer(serializers.Serializer):
    finding = serializers.IntegerField()
    title = serializers.CharField()
    detail = serializers.CharField()


class BatchSerializer(serializers.ModelSerializer):
    returned = serializers.IntegerField(help_text="How many of its edits a refresh has shown.")
    undone = serializers.SerializerMethodField()
    can_withdraw = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = [
            *("id", "number", "username", "created", "edits", "changes"),
            *("returned", "withdrawn", "undone", "can_withdraw"),
        ]

    @extend_schema_field(NamedEditSerializer(many=True))
    def get_undone(self, batch: Batch) -> list[dict[str, object]]:
        return self.context["undone"].get(batch.pk, [])

    def get_can_withdraw(self, batch: Batch) -> bool:
        view = self.context["view"]
        allowed = batch.user_id == view.user.pk or allows(view.project, Role.ADMIN)
        return allowed and not batch.withdrawn and batch.returned < batch.edits


# Those below only describe replies, for the schema.


class FormatSerializer(serializers.Serializer):
    format = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    content = serializers.CharField()
    refusal = serializers.CharField(allow_null=True)


class HeldSerializer(serializers.Serializer):
    reason = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    count = serializers.IntegerField()
    edits = NamedEditSerializer(many=True)


class EvidenceSourceSerializer(MarkSerializer):
    name = serializers.CharField()
    type = serializers.CharField()
    licence = serializers.CharField()
    credit = serializers.CharField()
    edits = serializers.IntegerField(help_text="How many edits that have not gone out rest on it.")
    marked_by = serializers.CharField()


class HandoverSerializer(serializers.Serializer):
    ready = serializers.DictField(child=serializers.IntegerField(), help_text="edits and changes")
    held = HeldSerializer(many=True)
    sources = EvidenceSourceSerializer(many=True, help_text="Empty unless you are an admin.")


class JosmCommandSerializer(serializers.Serializer):
    command = serializers.URLField(help_text="Request it on the machine where JOSM runs.")


class SignedLinkSerializer(JosmCommandSerializer):
    url = serializers.URLField(help_text="The batch's JOSM file, for 15 minutes, with no login.")
