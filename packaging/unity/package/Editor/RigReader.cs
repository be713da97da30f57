using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Keytrim
{
    /// <summary>Makes a Rig of a prefab, a model or a scene object, for one clip's curves.</summary>
    internal sealed class RigReader
    {
        static readonly string[] Properties = { "m_LocalPosition", "m_LocalRotation", "localEulerAnglesRaw", "m_LocalScale" };

        readonly GameObject model;
        Dictionary<Transform, Vector3[]> surfaces; // found once, for the first clip that needs them

        public RigReader(GameObject model) => this.model = model;

        static bool MovesTransform(EditorCurveBinding binding) =>
            typeof(Transform).IsAssignableFrom(binding.type) && Properties.Contains(binding.propertyName.Split('.')[0]);

        /// <summary>
        /// The paths start from the object, or from the first one below it that has more of them.
        /// Returns null if none is found. CurveNodes has an entry for each binding.
        /// </summary>
        public Rig Read(EditorCurveBinding[] bindings, List<string> warnings)
        {
            string[] paths = bindings.Where(MovesTransform).Select(binding => binding.path).Distinct().ToArray();
            string[] named = paths.Where(path => path != "").ToArray();
            Transform start = model.GetComponentsInChildren<Transform>(true)
                .OrderByDescending(node => named.Count(path => node.Find(path) != null)).First();
            string[] missing = named.Where(path => start.Find(path) == null).ToArray();
            if (missing.Length > 0)
            {
                warnings.Add($"{model.name} lacks {missing.Length} of the clip's {named.Length} paths, such as {missing[0]}. "
                    + "The world tolerance does not apply to those.");
            }
            if (paths.Length == 0 || (missing.Length > 0 && missing.Length == named.Length))
            {
                return null;
            }
            Transform[] nodes = Above(start).Concat(start.GetComponentsInChildren<Transform>(true)).ToArray();
            var numbers = Enumerable.Range(0, nodes.Length).ToDictionary(i => nodes[i], i => (uint)i);
            var rig = new Rig
            {
                CurveNodes = bindings
                    .Select(binding => !MovesTransform(binding) ? null : binding.path == "" ? start : start.Find(binding.path))
                    .Select(node => node == null ? Rig.NoNode : numbers[node]).ToArray(),
            };
            surfaces = surfaces ?? Surfaces.Of(model);
            foreach (Transform node in nodes)
            {
                Add(rig, node, node.parent == null ? Rig.NoNode : numbers[node.parent]);
                foreach (Vector3 point in surfaces.GetValueOrDefault(node, new Vector3[0]))
                {
                    rig.Points.AddRange(new[] { point.x, point.y, point.z });
                    rig.PointNodes.Add(numbers[node]);
                }
            }
            return rig;
        }

        static IEnumerable<Transform> Above(Transform node)
        {
            for (node = node.parent; node != null; node = node.parent)
            {
                yield return node;
            }
        }

        static void Add(Rig rig, Transform node, uint parent)
        {
            Vector3 position = node.localPosition, scale = node.localScale;
            Quaternion rotation = node.localRotation;
            // Measured at scale 0, a hidden object would leave its curves free to go anywhere.
            bool hidden = scale.x == 0 && scale.y == 0 && scale.z == 0;
            rig.Names.Add(node.name);
            rig.Parents.Add(parent);
            rig.Translations.AddRange(new[] { position.x, position.y, position.z });
            rig.Rotations.AddRange(new[] { rotation.x, rotation.y, rotation.z, rotation.w });
            rig.Scales.AddRange(hidden ? new[] { 1f, 1f, 1f } : new[] { scale.x, scale.y, scale.z });
        }
    }
}
