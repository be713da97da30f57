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
        public const string ReadOnly = "it is in a read-only package, or not checked out of version control";

        /// <summary>The selected clips, and those inside selected folders and assets.</summary>
        public static AnimationClip[] Find()
        {
            AnimationClip[] picked = Selection.objects.OfType<AnimationClip>().ToArray();
            // A clip that was picked out of a controller or a model does not stand for its siblings.
            IEnumerable<string> containers = Paths().Except(picked.Select(clip => AssetDatabase.GetAssetPath(clip)));
            return picked.Union(containers.SelectMany(FilesAt).Distinct().SelectMany(ClipsIn)).ToArray();
        }

        /// <summary>The paths of the selected models, and of those with clips in selected folders.</summary>
        public static string[] Models() =>
            Paths().SelectMany(FilesAt).Distinct().Where(path => AssetImporter.GetAtPath(path) is ModelImporter).ToArray();

        /// <summary>The selected folders, and those below them that have a setting of their own.</summary>
        public static IEnumerable<string> Folders() =>
            Paths().Where(AssetDatabase.IsValidFolder).SelectMany(path => SetBelow(path).Prepend(path)).Distinct();

        /// <summary>Why the clip must be left alone, or null if it may be trimmed.</summary>
        public static string WhyReadOnly(AnimationClip clip)
        {
            if (AssetDatabase.IsForeignAsset(clip) || (clip.hideFlags & HideFlags.NotEditable) != 0)
            {
                return "it is imported and read-only; trim it on import, or duplicate it and trim the copy";
            }
            if (!AssetDatabase.IsOpenForEdit(clip, StatusQueryOptions.UseCachedIfPossible))
            {
                return ReadOnly;
            }
            return null;
        }

        /// <summary>Each model hides such a twin of its clips.</summary>
        public static bool IsPreview(AnimationClip clip) => clip.name.StartsWith("__preview__", StringComparison.Ordinal);

        public static bool IsClipFile(string path) =>
            new[] { ".anim", ".controller", ".playable" }.Any(ending => path.EndsWith(ending, StringComparison.OrdinalIgnoreCase));

        // Scenes cannot be loaded this way.
        public static IEnumerable<AnimationClip> ClipsIn(string path) =>
            path.EndsWith(".unity", StringComparison.OrdinalIgnoreCase)
                ? Enumerable.Empty<AnimationClip>()
                : AssetDatabase.LoadAllAssetsAtPath(path).OfType<AnimationClip>().Where(clip => !IsPreview(clip));

        static IEnumerable<string> FilesAt(string path) =>
            AssetDatabase.IsValidFolder(path)
                ? AssetDatabase.FindAssets("t:AnimationClip", new[] { path })
                    .Select(guid => AssetDatabase.GUIDToAssetPath(guid))
                : new[] { path };

        static IEnumerable<string> Paths() => Selection.assetGUIDs.Select(guid => AssetDatabase.GUIDToAssetPath(guid));

        static IEnumerable<string> SetBelow(string folder) => AssetDatabase.GetSubFolders(folder).SelectMany(
            path => ImportSetting.Of(AssetImporter.GetAtPath(path)) != null ? SetBelow(path).Prepend(path) : SetBelow(path));
    }
}
