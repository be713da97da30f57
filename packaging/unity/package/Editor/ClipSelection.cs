using System;
using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Keytrim
{
    /// <summary>Finds the selected clips, and tells which of them may be changed.</summary>
    internal static class ClipSelection
    {
        /// <summary>The selected clips, and those inside selected folders and assets.</summary>
        public static AnimationClip[] Find()
        {
            AnimationClip[] picked = Selection.objects.OfType<AnimationClip>().ToArray();
            // A clip that was picked out of a controller or a model does not stand for its siblings.
            IEnumerable<string> containers = Selection.assetGUIDs
                .Select(guid => AssetDatabase.GUIDToAssetPath(guid))
                .Except(picked.Select(clip => AssetDatabase.GetAssetPath(clip)));
            return picked.Union(containers.SelectMany(FilesAt).Distinct().SelectMany(ClipsIn)).ToArray();
        }

        /// <summary>Why the clip must be left alone, or null if it may be trimmed.</summary>
        public static string WhyReadOnly(AnimationClip clip)
        {
            if (AssetDatabase.IsForeignAsset(clip) || (clip.hideFlags & HideFlags.NotEditable) != 0)
            {
                return "it is imported and read-only; duplicate it, and trim the copy";
            }
            if (!AssetDatabase.IsOpenForEdit(clip, StatusQueryOptions.UseCachedIfPossible))
            {
                return "it is in a read-only package, or not checked out of version control";
            }
            return null;
        }

        static IEnumerable<string> FilesAt(string path) =>
            AssetDatabase.IsValidFolder(path)
                ? AssetDatabase.FindAssets("t:AnimationClip", new[] { path })
                    .Select(guid => AssetDatabase.GUIDToAssetPath(guid))
                : new[] { path };

        // Scenes cannot be loaded this way, and each model hides a preview twin of its clips.
        static IEnumerable<AnimationClip> ClipsIn(string path) =>
            path.EndsWith(".unity", StringComparison.OrdinalIgnoreCase)
                ? Enumerable.Empty<AnimationClip>()
                : AssetDatabase.LoadAllAssetsAtPath(path).OfType<AnimationClip>()
                    .Where(clip => !clip.name.StartsWith("__preview__", StringComparison.Ordinal));
    }
}
