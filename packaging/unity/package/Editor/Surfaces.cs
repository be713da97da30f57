using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Keytrim
{
    /// <summary>
    /// The outermost vertices that each node carries, in its own space. A node's error is convex, so
    /// it is largest on the hull of what the node moves; a blend of bones errs no more than they do.
    /// </summary>
    internal sealed class Surfaces
    {
        // 124 directions, no two neighbours further apart than 27 degrees.
        static readonly Vector3[] Directions = (
            from x in Enumerable.Range(-2, 5)
            from y in Enumerable.Range(-2, 5)
            from z in Enumerable.Range(-2, 5)
            where x != 0 || y != 0 || z != 0
            select new Vector3(x, y, z)).ToArray();

        readonly Dictionary<Transform, List<Vector3>> carried = new Dictionary<Transform, List<Vector3>>();

        public static Dictionary<Transform, Vector3[]> Of(GameObject model)
        {
            var surfaces = new Surfaces();
            foreach (var skin in model.GetComponentsInChildren<SkinnedMeshRenderer>(true).Where(skin => skin.sharedMesh != null))
            {
                surfaces.Add(skin.sharedMesh, skin.transform, skin.bones);
            }
            foreach (var part in model.GetComponentsInChildren<MeshFilter>(true).Where(part => part.sharedMesh != null))
            {
                surfaces.Add(part.sharedMesh, part.transform, new Transform[0]);
            }
            return surfaces.carried.Where(node => node.Value.Count > 0).ToDictionary(node => node.Key, node => Outermost(node.Value));
        }

        void Add(Mesh mesh, Transform owner, Transform[] bones)
        {
            // Each of these properties copies its array.
            Vector3[] vertices = mesh.vertices;
            BoneWeight[] weights = mesh.boneWeights;
            Matrix4x4[] poses = mesh.bindposes;
            if (bones.Length == 0 || weights.Length == 0)
            {
                Carried(owner).AddRange(vertices);
                return;
            }
            for (int v = 0; v < vertices.Length; v++)
            {
                BoneWeight blend = weights[v];
                int[] indices = { blend.boneIndex0, blend.boneIndex1, blend.boneIndex2, blend.boneIndex3 };
                float[] shares = { blend.weight0, blend.weight1, blend.weight2, blend.weight3 };
                for (int i = 0; i < indices.Length; i++)
                {
                    if (shares[i] > 0 && indices[i] < bones.Length && bones[indices[i]] != null)
                    {
                        Carried(bones[indices[i]]).Add(poses[indices[i]].MultiplyPoint3x4(vertices[v]));
                    }
                }
            }
        }

        List<Vector3> Carried(Transform node) =>
            carried.TryGetValue(node, out List<Vector3> points) ? points : carried[node] = new List<Vector3>();

        static Vector3[] Outermost(List<Vector3> points) => Directions.Select(direction =>
        {
            Vector3 furthest = points[0];
            float reach = float.MinValue;
            foreach (Vector3 point in points)
            {
                float along = point.x * direction.x + point.y * direction.y + point.z * direction.z;
                if (along > reach)
                {
                    reach = along;
                    furthest = point;
                }
            }
            return furthest;
        }).Distinct().ToArray();
    }
}
