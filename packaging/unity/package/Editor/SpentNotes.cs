using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Keytrim
{
    /// <summary>
    /// What has been spent on a clip. The window knows a clip by its curves, so that Ctrl+Z takes the
    /// note back with them. The command line knows it by its file, which is noted when Unity saves it.
    /// </summary>
    internal sealed class SpentNotes : AssetPostprocessor
    {
        public static string Find(SpentList list, AnimationClip clip)
        {
            string path = AssetDatabase.GetAssetPath(clip);
            return list.Find(path, DigestOf(clip))
                ?? (!EditorUtility.IsDirty(clip) && File.Exists(path) ? list.Find(path, SpentList.DigestOfFile(path)) : null);
        }

        public static void Add(SpentList list, AnimationClip clip, string note) =>
            list.Add(AssetDatabase.GetAssetPath(clip), DigestOf(clip), note);

        static void OnPostprocessAllAssets(string[] imported, string[] deleted, string[] moved, string[] movedFrom)
        {
            var list = new SpentList();
            foreach (string path in imported.Where(path => SpentList.Exists && ClipSelection.IsClipFile(path)))
            {
                string note = ClipSelection.ClipsIn(path).Select(clip => list.Find(path, DigestOf(clip))).FirstOrDefault(n => n != null);
                if (note != null && list.Find(path, SpentList.DigestOfFile(path)) == null)
                {
                    list.Add(path, SpentList.DigestOfFile(path), note);
                }
            }
            list.Save();
        }

        // Times and values are enough, and are what saving and loading are sure to keep.
        static string DigestOf(AnimationClip clip)
        {
            var bytes = new MemoryStream();
            var writer = new BinaryWriter(bytes);
            foreach (EditorCurveBinding binding in AnimationUtility.GetCurveBindings(clip)
                .OrderBy(binding => $"{binding.path} {binding.propertyName} {binding.type}", System.StringComparer.Ordinal))
            {
                foreach (Keyframe key in AnimationUtility.GetEditorCurve(clip, binding)?.keys ?? new Keyframe[0])
                {
                    writer.Write(key.time);
                    writer.Write(key.value);
                }
            }
            return SpentList.Digest(bytes.ToArray());
        }
    }
}
