"""A double of the part of Houdini's `hou` that the SOP uses.

test_double.py compares its public names and signatures with SideFX's stubs. What the tests need beyond them starts
with an underscore.
"""

import copy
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
    Float32, Float64, Int32 = np.float32, np.float64, np.int32


class attribData:
    Float, Int = "f", "i"


class Attrib:
    def __init__(self, values):
        self._values = np.array(values).reshape(len(values), -1)

    def size(self):
        return self._values.shape[1]

    def dataType(self):
        return self._values.dtype.kind

    def _read(self, element):
        if np.dtype(element).kind != self.dataType():
            raise OperationFailed("wrong data type")
        return self._values.astype(element).tobytes()

    def _write(self, data, element):
        self._values[:] = np.frombuffer(data, element).reshape(self._values.shape)


class Point:
    def __init__(self, number):
        self._number = number

    def number(self):
        return self._number


class Prim(Point):
    pass


class Geometry:
    def __init__(self):
        # Each primitive is its type's name, whether it is closed, and its points.
        self._prims, self._groups = [], {"point": {}, "prim": {}}
        self._attribs = {"point": {}, "vertex": {}, "prim": {}}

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

    def geometry(self):
        return self._geometry

    def evalParm(self, parm_path):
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
