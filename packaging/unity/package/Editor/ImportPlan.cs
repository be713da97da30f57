using System.Collections.Generic;
using System.Linq;
using UnityEditor;

namespace Keytrim
{
    /// <summary>Turns trimming on import on or off for the selected models and folders.</summary>
    internal static class ImportPlan
    {
        /// <summary>Null `settings` turn it off. Returns a line for each path that is left alone.</summary>
        public static List<string> Apply(IEnumerable<string> paths, Settings settings)
        {
            var skipped = new List<string>();
            // Unity then imports the models together, at the end.
            AssetDatabase.StartAssetEditing();
            try
            {
                foreach (AssetImporter importer in paths.Select(AssetImporter.GetAtPath).Where(importer => importer != null))
                {
                    if (settings != null && ImportSetting.IsTakenByAnother(importer))
                    {
                        skipped.Add($"Skipped {importer.assetPath}: another tool uses the userData of its .meta file.");
                    }
                    else if (!AssetDatabase.IsOpenForEdit(importer.assetPath + ".meta", StatusQueryOptions.UseCachedIfPossible))
                    {
                        skipped.Add($"Skipped {importer.assetPath}: {ClipSelection.ReadOnly}.");
                    }
                    else if (ImportSetting.Set(importer, settings))
                    {
                        EditorUtility.SetDirty(importer);
                        importer.SaveAndReimport();
                    }
                }
            }
            finally
            {
                AssetDatabase.StopAssetEditing();
            }
            return skipped;
        }
    }
}
