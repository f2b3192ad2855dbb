"""Links that let people join a project in a role."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from webapp.accounts.models import Invitation, Membership, Role, User
from webapp.accounts.tokens import digest_of
from webapp.mapdata.models import Project


def invite(
    project: Project, sender: User, *, role: str, places: int, days: int, note: str = ""
) -> tuple[Invitation, str]:
    """The invitation and the path of its link, which is not stored."""
    secret, expires = secrets.token_urlsafe(32), timezone.now() + timedelta(days=days)
    invitation = project.invitations.create(
        sender=sender,
        role=role,
        places=places,
        note=note,
        digest=digest_of(secret),
        expires=expires,
    )
    return invitation, reverse("join", args=[secret])


def live() -> QuerySet[Invitation]:
    """An invitation ends with its sender's right to invite."""
    admin = Membership.objects.filter(
        project=OuterRef("project"), user=OuterRef("sender"), role=Role.ADMIN
    )
    usable = Invitation.objects.filter(
        places__gt=0, expires__gt=timezone.now(), project__deleted=False
    )
    return usable.filter(Q(sender__is_superuser=True) | Exists(admin), sender__is_active=True)


def find(secret: str) -> Invitation | None:
    return live().select_related("project", "sender").filter(digest=digest_of(secret)).first()


def offers_more(invitation: Invitation, user: User) -> bool:
    """Whether it would give the user a role above the one that they have."""
    at_least = Role.values[Role.values.index(invitation.role) :]
    held = invitation.project.members.filter(user=user, role__in=at_least)
    return not (user.is_superuser or held.exists())


@transaction.atomic
def accept(invitation: Invitation, user: User) -> bool:
    """Take one of its places, if one is left. A user that has not been saved yet is saved."""
    row = Invitation.objects.filter(pk=invitation.pk, places__gt=0)
    if not row.update(places=F("places") - 1):
        return False
    new = user.pk is None
    if new:
        user.save()
    role = {"role": invitation.role}
    invitation.project.members.update_or_create(
        user=user, defaults=role, create_defaults=role | {"made_account": new}
    )
    return True
