"""The columns that a layer's features need, in a format that declares them first."""

from collections import Counter, defaultdict
from itertools import count
from typing import Any

from ml.geo.layers.features import Feature, Layer, parts_of, properties_of, type_of

_MAX_FIELDS = 200


class Table:
    """Past `_MAX_FIELDS`, the rarer properties go into one column of JSON."""

    def __init__(self, layer: Layer) -> None:
        survey, declared = _Survey(layer), dict(layer.schema.types)
        self.geometry_type = survey.geometry_type()
        if layer.schema.columns and layer.schema.geometry_type:
            self.geometry_type = layer.schema.geometry_type
        self.types: dict[str, str] = {}
        """Each column's, as NumPy names it."""
        own = Counter({name: uses for name, uses in survey.uses.items() if name not in declared})
        rare = set()
        if len(own) > _MAX_FIELDS:
            common = own.most_common(_MAX_FIELDS)
            rare = set(own) - {name for name, uses in common if uses > survey.rows / 100}
        self._columns = {
            name: self._add(name, declared.get(name) or _type_of(survey.kinds[name]))
            for name in (*declared, *own)
            if name not in rare
        }
        self._rare = self._add("other_tags", "object") if rare else ""
        has_ids = survey.id_kinds and not layer.schema.geometry_type
        self._id = self._add("id", _type_of(survey.id_kinds)) if has_ids else ""
        self._number, self._new_numbers = "", count(survey.last_id + 1)

    def unused(self, name: str) -> str:
        while name.lower() in map(str.lower, self.types):
            name += "_"
        return name

    def number_in(self, column: str) -> None:
        """It holds each feature's id, or a new one."""
        self._number = self._add(column, "int64")

    def cells(self, features: list[Feature]) -> dict[str, dict[int, Any]]:
        """For each column, the values that are not null, by their row."""
        cells: dict[str, dict[int, Any]] = {name: {} for name in self.types}
        for row, feature in enumerate(features):
            for name, value in properties_of(feature).items():
                if name not in self._columns:
                    cells[self._rare].setdefault(row, {})[name] = value
                elif value is not None:
                    cells[self._columns[name]][row] = value
            id_ = feature.get("id")
            if self._id and id_ is not None:
                cells[self._id][row] = id_
            if self._number:
                cells[self._number][row] = next(self._new_numbers) if id_ is None else id_
        return cells

    def _add(self, name: str, dtype: str) -> str:
        self.types[column := self.unused(name)] = dtype
        return column


class _Survey:
    """What one pass over the features learns."""

    def __init__(self, layer: Layer) -> None:
        self.rows = self.last_id = 0
        self.uses: Counter[str] = Counter()
        self.kinds: dict[str, set[type]] = defaultdict(set)
        self.id_kinds: set[type] = set()
        self._shapes: set[str] = set()
        self._heights = False
        for feature in layer.features:
            self._note(feature)

    def _note(self, feature: Feature) -> None:
        self.rows += 1
        for name, value in properties_of(feature).items():
            self.uses[name] += 1
            self.kinds[name].add(_kind(value))
        if "id" in feature:
            self.id_kinds.add(kind := _kind(feature["id"]))
            self.last_id = max(self.last_id, feature["id"] if kind is int else 0)
        if parts := parts_of(feature.get("geometry")):
            self._shapes.add(str(type_of(feature)))
            self._heights |= any(len(part[0]) > 2 for part in parts)

    def geometry_type(self) -> str:
        plain = {shape.removeprefix("Multi") for shape in self._shapes}
        if len(plain) != 1 or "GeometryCollection" in plain:
            return "Unknown"
        return max(self._shapes, key=len) + " Z" * self._heights


def _kind(value: Any) -> type:
    """A whole number that no column can hold is written as text."""
    return str if type(value) is int and abs(value) >= 2**63 else type(value)


def _type_of(kinds: set[type]) -> str:
    kinds = kinds - {type(None)}
    if kinds in ({int}, {bool}):
        return "int64" if int in kinds else "bool"
    return "float64" if kinds and kinds <= {int, float} else "object"
