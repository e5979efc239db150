"""A double of the part of Houdini's `hou` that the SOP uses.

test_double.py compares its public names and signatures with SideFX's stubs. What the tests need beyond them starts
with an underscore.
"""

import copy
import itertools
import re

import numpy as np

_current = None
_progress = []
_escape_pressed = False


class Error(Exception):
    pass


class NodeError(Error):
    pass


class OperationFailed(Error):
    pass


class OperationInterrupted(Error):
    pass


class numericData:
    Float32, Float64, Int32, Int64 = np.float32, np.float64, np.int32, np.int64


class attribData:
    Float, Int, String, Dict = "f", "i", "s", "d"


class attribType:
    Point, Vertex, Prim = "point", "vertex", "prim"


class Attrib:
    """Strings and dictionaries are held as objects."""

    def __init__(self, values):
        values = np.array(values)
        self._values = (values.astype(object) if values.dtype.kind == "U" else values).reshape(len(values), -1)
        self._name, self._default = None, {str: "", dict: {}}.get(type(self._values.flat[0]), 0)

    def name(self):
        return self._name

    def size(self):
        return self._values.shape[1]

    def dataType(self):
        return {str: "s", dict: "d"}.get(type(self._default), self._values.dtype.kind)

    def isArrayType(self):
        return False

    def indexPairPropertyTables(self):
        return ("regions",) if self._name == "boneCapture" else ()

    def _read(self, element):
        if np.dtype(element).kind != self.dataType():
            raise OperationFailed("wrong data type")
        return self._values.astype(element).tobytes()

    def _write(self, data, element):
        self._values[:] = np.frombuffer(data, element).reshape(self._values.shape)

    def _set_strings(self, values):
        self._values[:] = np.array(values, object).reshape(self._values.shape)

    def _grow(self, count):
        added = np.full((count, self.size()), self._default, self._values.dtype)
        self._values = np.concatenate([self._values, added])


class Point:
    def __init__(self, number):
        self._row = number

    def number(self):
        return self._row

    def attribValue(self, attrib):
        return attrib._values[self._row, 0]

    def setAttribValue(self, name_or_attrib, attrib_value):
        name_or_attrib._values[self._row, 0] = attrib_value


class Vertex(Point):
    def linearNumber(self):
        return self._row


class Prim(Point):
    def __init__(self, number, corners=()):
        self._row, self._corners = number, corners

    def vertices(self):
        return map(Vertex, self._corners)


class Edge:
    def __init__(self, ends):
        self._row = frozenset(ends)

    def points(self):
        return tuple(map(Point, self._row))


class PointGroup:
    def __init__(self, members, groups=None, name=None):
        self._members, self._groups, self._name = members, groups, name

    def destroy(self):
        del self._groups[self._name]

    def points(self):
        return tuple(map(Point, self._members))

    def add(self, point_or_list_or_point_group):
        self._members.extend(each._row for each in point_or_list_or_point_group)


class VertexGroup(PointGroup):
    def vertices(self):
        return tuple(map(Vertex, self._members))


class PrimGroup(PointGroup):
    def prims(self):
        return tuple(map(Prim, self._members))


class EdgeGroup(PointGroup):
    def edges(self):
        return tuple(map(Edge, self._members))


class Geometry:
    def __init__(self):
        # Each primitive is its type's name, whether it is closed, and its points.
        self._prims, self._groups = [], {"point": {}, "vertex": {}, "prim": {}, "edge": {}}
        self._attribs = {"point": {}, "vertex": {}, "prim": {}}
        self._starts = []

    def intrinsicValue(self, intrinsic_name):
        return {"vertexcount": sum(len(points) for *_, points in self._prims)}[intrinsic_name]

    def findPointAttrib(self, name):
        return self._attribs["point"].get(name)

    def findVertexAttrib(self, name):
        return self._attribs["vertex"].get(name)

    def findPrimAttrib(self, name):
        return self._attribs["prim"].get(name)

    def pointFloatAttribValuesAsString(self, name, float_type=numericData.Float32):
        return self._attribs["point"][name]._read(float_type)

    def vertexFloatAttribValuesAsString(self, name, float_type=numericData.Float32):
        return self._attribs["vertex"][name]._read(float_type)

    def primFloatAttribValuesAsString(self, name, float_type=numericData.Float32):
        return self._attribs["prim"][name]._read(float_type)

    def vertexIntAttribValuesAsString(self, name, int_type=numericData.Int32):
        return self._attribs["vertex"][name]._read(int_type)

    def setPointFloatAttribValuesFromString(self, name, values, float_type=numericData.Float32):
        self._attribs["point"][name]._write(values, float_type)

    def setVertexFloatAttribValuesFromString(self, name, values, float_type=numericData.Float32):
        self._attribs["vertex"][name]._write(values, float_type)

    def setPrimFloatAttribValuesFromString(self, name, values, float_type=numericData.Float32):
        self._attribs["prim"][name]._write(values, float_type)

    def pointAttribs(self):
        return self._named("point")

    def pointGroups(self):
        return tuple(map(PointGroup, self._groups["point"].values()))

    def pointStringAttribValues(self, name):
        return tuple(self._attribs["point"][name]._values.flat)

    def setPointStringAttribValues(self, name, values):
        self._attribs["point"][name]._set_strings(values)

    def setPointIntAttribValuesFromString(self, name, values, int_type=numericData.Int32):
        self._attribs["point"][name]._write(values, int_type)

    def pointIntAttribValuesAsString(self, name, int_type=numericData.Int32):
        return self._attribs["point"][name]._read(int_type)

    def vertexAttribs(self):
        return self._named("vertex")

    def vertexGroups(self):
        return tuple(map(VertexGroup, self._groups["vertex"].values()))

    def vertexStringAttribValues(self, name):
        return tuple(self._attribs["vertex"][name]._values.flat)

    def setVertexStringAttribValues(self, name, values):
        self._attribs["vertex"][name]._set_strings(values)

    def setVertexIntAttribValuesFromString(self, name, values, int_type=numericData.Int32):
        self._attribs["vertex"][name]._write(values, int_type)

    def primAttribs(self):
        return self._named("prim")

    def primGroups(self):
        return tuple(map(PrimGroup, self._groups["prim"].values()))

    def primStringAttribValues(self, name):
        return tuple(self._attribs["prim"][name]._values.flat)

    def setPrimStringAttribValues(self, name, values):
        self._attribs["prim"][name]._set_strings(values)

    def setPrimIntAttribValuesFromString(self, name, values, int_type=numericData.Int32):
        self._attribs["prim"][name]._write(values, int_type)

    def primIntAttribValuesAsString(self, name, int_type=numericData.Int32):
        return self._attribs["prim"][name]._read(int_type)

    def edgeGroups(self):
        return tuple(map(EdgeGroup, self._groups["edge"].values()))

    def findPointGroup(self, name):
        return self._found(PointGroup, "point", name)

    def findEdgeGroup(self, name):
        return self._found(EdgeGroup, "edge", name)

    def findPrimGroup(self, name):
        return self._found(PrimGroup, "prim", name)

    def createPointGroup(self, name):
        return self._created(PointGroup, "point", name)

    def createEdgeGroup(self, name):
        return self._created(EdgeGroup, "edge", name)

    def createPrimGroup(self, name):
        return self._created(PrimGroup, "prim", name)

    def _found(self, kind, owner, name):
        groups = self._groups[owner]
        return kind(groups[name], groups, name) if name in groups else None

    def _created(self, kind, owner, name):
        if name in self._groups[owner]:
            raise OperationFailed("The group exists")
        return kind(self._groups[owner].setdefault(name, []))

    def addAttrib(self, type, name, default_value, transform_as_normal=False):
        if not name.isidentifier():
            raise OperationFailed("Invalid name")
        self._attribs[type][name] = Attrib([default_value] * self._count(type))

    def point(self, index):
        return Point(index)

    def points(self):
        return tuple(map(Point, range(self._count("point"))))

    def prim(self, index):
        if len(self._starts) != len(self._prims) + 1:
            self._starts = [0, *itertools.accumulate(len(points) for *_, points in self._prims)]
        return Prim(index, range(*self._starts[index : index + 2]))

    def prims(self):
        return tuple(map(Prim, range(len(self._prims))))

    def findEdge(self, p0, p1):
        edge = Edge([p0._row, p1._row])
        return edge if edge._row in self._edges(p0._row) else None

    def createPoints(self, point_positions):
        first = self._grow("point", len(point_positions))
        self._attribs["point"]["P"]._values[first:] = np.float32(point_positions)
        return self.points()[first:]

    def createPolygons(self, point_positions, is_closed=True):
        if any(len(points) < 3 for points in point_positions):
            raise OperationFailed("a polygon needs three points")
        self._grow("vertex", sum(map(len, point_positions)))
        first = self._grow("prim", len(point_positions))
        self._prims += [("Poly", is_closed, list(points)) for points in point_positions]
        return self.prims()[first:]

    def deletePrims(self, prims, keep_points=False):
        assert keep_points
        kept = ~np.isin(np.arange(len(self._prims)), [prim._row for prim in prims])
        self._keep("vertex", np.repeat(kept, [len(points) for *_, points in self._prims]))
        self._keep("prim", kept)
        self._prims, edges = list(itertools.compress(self._prims, kept)), self._groups["edge"]
        self._groups["edge"] = {name: list(self._edges().intersection(members)) for name, members in edges.items()}

    def deletePoints(self, points):
        kept = ~np.isin(np.arange(self._count("point")), [point._row for point in points])
        assert all(kept[used].all() for *_, used in self._prims), "Houdini would cut corners off primitives"
        numbers = self._keep("point", kept)
        self._prims = [(kind, closed, numbers[used].tolist()) for kind, closed, used in self._prims]

    def _count(self, owner):
        if owner == "point":
            return len(self._attribs["point"]["P"]._values)
        return len(self._prims) if owner == "prim" else self.intrinsicValue("vertexcount")

    def _named(self, owner):
        for name, attrib in self._attribs[owner].items():
            attrib._name = name
        return tuple(self._attribs[owner].values())

    def _edges(self, at=None):
        loops = (points for *_, points in self._prims if at is None or at in points)
        return {frozenset(ends) for points in loops for ends in zip(points, points[1:] + points[:1])}

    def _grow(self, owner, count):
        """Returns the count before."""
        first = self._count(owner)
        for attrib in self._attribs[owner].values():
            attrib._grow(count)
        return first

    def _keep(self, owner, kept):
        """Returns each element's new number."""
        numbers = np.cumsum(kept) - 1
        for attrib in self._attribs[owner].values():
            attrib._values = attrib._values[kept]
        for name, members in self._groups[owner].items():
            self._groups[owner][name] = [numbers[each] for each in members if kept[each]]
        return numbers

    def globPoints(self, pattern):
        return tuple(map(Point, self._group("point", pattern)))

    def globPrims(self, pattern):
        return tuple(map(Prim, self._group("prim", pattern)))

    def _group(self, owner, pattern):
        if pattern not in self._groups[owner]:
            raise OperationFailed("Invalid pattern")
        return self._groups[owner][pattern]


class SopVerb:
    """Attribute VOP over vertices. It knows the value of each expression that the SOP's VEX assigns."""

    def setParms(self, p):
        assert (p["bindclass"], p["vexsrc"]) == (3, 3)
        self._snippet = p["vexsnippet"]

    def execute(self, dest, inputs):
        vars(dest).update(copy.deepcopy(vars(inputs[0])))
        corners = [
            {
                "@ptnum": point,
                "@primnum": number,
                "vertexprimindex(0, @vtxnum)": place,
                "closed": kind == "Poly" and closed,
            }
            for number, (kind, closed, points) in enumerate(dest._prims)
            for place, point in enumerate(points)
        ]
        for name, expression in re.findall(r"^i@(\w+) = (.*);$", self._snippet, re.M):
            dest._attribs["vertex"][name] = Attrib([int(corner[expression]) for corner in corners])


class OpNodeTypeCategory:
    def nodeVerb(self, verb_name):
        return SopVerb() if verb_name == "attribvop" else None


class SopNode:
    def __init__(self, geometry, parms):
        self._geometry, self._parms, self._warnings, self._messages = copy.deepcopy(geometry), parms, [], []
        self._cached = {}

    def cachedUserData(self, name):
        return self._cached.get(name)

    def setCachedUserData(self, name, value):
        self._cached[name] = value

    def geometry(self):
        return self._geometry

    def evalParm(self, parm_path):
        return self._parms[parm_path]

    def evalParmTuple(self, parm_path):
        return self._parms[parm_path]

    def addWarning(self, message=None):
        self._warnings.append(message)

    def addMessage(self, message=None):
        self._messages.append(message)


class InterruptableOperation:
    def __init__(self, operation_name):
        _progress.clear()

    def __enter__(self):
        return self

    def __exit__(self, type, value, traceback):
        pass

    def updateProgress(self, percentage=-1.0):
        if _escape_pressed:
            raise OperationInterrupted
        _progress.append(percentage)


def sopNodeTypeCategory():
    return OpNodeTypeCategory()


def maxThreads():
    return 2


def pwd():
    return _current
