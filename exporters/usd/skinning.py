"""UsdSkel: blend shapes, and then joints."""

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdSkel, Vt

from .values import Floats, Prim, floats, refusal


class Skin:
    def __init__(self, skeleton: UsdSkel.SkeletonQuery, query: UsdSkel.SkinningQuery) -> None:
        self.skeleton = skeleton
        self.query = query

    def points(self, rest: Floats, time: float) -> Floats:
        """They stay in the prim's own space."""
        return self._jointed(self._blended(rest, time), time)

    def turns(self, rest: Floats, time: float) -> Floats:
        """For each point, the matrix that its normal is multiplied by: the cofactors of what its axes become."""
        step = max(float(np.abs(rest).max(initial=0)), 1e-6)
        here = self._jointed(rest, time)
        x, y, z = ((self._jointed(rest + axis, time) - here) / step for axis in np.eye(3, dtype=np.float32) * step)
        return np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], 1)

    def _blended(self, rest: Floats, time: float) -> Floats:
        animation = self.skeleton.GetAnimQuery()
        weights = animation and self.query.HasBlendShapes() and animation.ComputeBlendShapeWeights(time)
        if not weights:
            return rest
        by_name = dict(zip(animation.GetBlendShapeOrder(), weights, strict=False))
        own = Vt.FloatArray([by_name.get(name, 0.0) for name in self.query.GetBlendShapeOrder()])
        shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(self.query.GetPrim()))
        points, offsets = Vt.Vec3fArray.FromNumpy(rest), shapes.ComputeSubShapePointOffsets()
        amounts = shapes.ComputeSubShapeWeights(own)
        if not shapes.ComputeDeformedPoints(*amounts, shapes.ComputeBlendShapePointIndices(), offsets, points):
            raise refusal(self.query.GetPrim(), "skel:blendShapeTargets", "do not fit its points")
        return floats(points, 3)

    def _jointed(self, rest: Floats, time: float) -> Floats:
        if not self.query.HasJointInfluences():
            return rest
        points, joints = Vt.Vec3fArray.FromNumpy(rest), self.skeleton.ComputeSkinningTransforms(time)
        if not (joints and self.query.ComputeSkinnedPoints(joints, points, time)):
            raise refusal(self.query.GetPrim(), "primvars:skel:jointIndices", "do not fit its points or its skeleton")
        places = UsdGeom.XformCache(time)
        skeleton, own = (places.GetLocalToWorldTransform(it.GetPrim()) for it in (self.skeleton, self.query))
        to_own = np.array(skeleton * own.GetInverse() if own.GetDeterminant() else Gf.Matrix4d(1))
        return floats(floats(points, 3) @ to_own[:3, :3] + to_own[3, :3], 3)


def skins_under(root: Prim) -> dict[Sdf.Path, Skin]:
    cache, prims = UsdSkel.Cache(), Usd.TraverseInstanceProxies()
    cache.Populate(UsdSkel.Root(root), prims)
    return {
        query.GetPrim().GetPath(): Skin(skeleton, query)
        for binding in cache.ComputeSkelBindings(UsdSkel.Root(root), prims)
        if (skeleton := cache.GetSkelQuery(binding.GetSkeleton()))
        for query in binding.GetSkinningTargets()
    }
