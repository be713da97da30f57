"""Checks that Blender imports a trimmed file with the motion of its original.

usage: blender -b --python-exit-code 1 -P check-blender.py -- BEFORE AFTER METRES

Plays every clip of both files, and fails if any vertex differs by more than METRES.
"""

import sys
from operator import attrgetter
from typing import TypeAlias

import bpy
import numpy
from numpy.typing import NDArray

SAMPLES_PER_CLIP = 97

Pose: TypeAlias = NDArray[numpy.float64]
Poses = list[Pose]

# The importer of Blender 3.4 uses this name, which NumPy 1.24 removed.
numpy.__dict__.setdefault("bool", bool)


def vertices() -> Pose:
    """Where every vertex of the scene is now, in the world."""
    graph = bpy.context.evaluated_depsgraph_get()
    parts = []
    for item in sorted(bpy.context.scene.objects, key=attrgetter("name")):
        if item.type == "MESH":
            posed = item.evaluated_get(graph)
            local = numpy.empty(3 * len(posed.data.vertices))
            posed.data.vertices.foreach_get("co", local)
            world = numpy.array(posed.matrix_world)
            parts.append(local.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
    return numpy.concatenate(parts)


def rest() -> None:
    """Blender leaves a property where the last clip put it, so put bones and morphs back."""
    for item in bpy.data.objects:
        for bone in item.pose.bones if item.pose else []:
            bone.matrix_basis.identity()
    for shapes in bpy.data.shape_keys:
        for shape in shapes.key_blocks:
            shape.value = 0


def play(name: str, animated: list[bpy.types.AnimData]) -> Poses:
    """The poses of one clip, which the importer has stored as a track on all that it moves."""
    ends = []
    for data in animated:
        track = data.nla_tracks.get(name)
        data.action = track.strips[0].action if track else None
        ends += [data.action.frame_range[1]] if track else []
    rest()
    poses = []
    for frame in numpy.linspace(0, max(ends), SAMPLES_PER_CLIP):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        poses.append(vertices())
    return poses


def play_all(path: str) -> dict[str, Poses]:
    """The poses of each clip of a file, by name."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    owners = [*bpy.data.objects, *bpy.data.shape_keys]
    animated = [owner.animation_data for owner in owners if owner.animation_data]
    names = sorted({track.name for data in animated for track in data.nla_tracks})
    return {name: play(name, animated) for name in names}


def farthest_apart(poses: Poses, others: Poses) -> float:
    return max(float(numpy.linalg.norm(a - b, axis=1).max()) for a, b in zip(poses, others))


def main() -> None:
    before_path, after_path, limit = sys.argv[-3:]
    before, after = play_all(before_path), play_all(after_path)
    if not before or before.keys() != after.keys():
        raise ValueError(f"the clips {list(before)} became {list(after)}")
    errors = {name: farthest_apart(poses, after[name]) for name, poses in before.items()}
    for name, poses in before.items():
        travel = farthest_apart(poses[:1] * len(poses), poses)
        print(f"{name}: vertices travel {travel:.3g} m, and differ by {errors[name]:.3g} m")
    if max(errors.values()) > float(limit):
        raise ValueError(f"the motion differs by more than {limit} m")


main()
