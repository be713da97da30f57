using System;
using UnityEditor;
using UnityEngine;

namespace Keytrim
{
    /// <summary>
    /// That a model is trimmed on import, and how. It lies in the userData of the model's .meta file,
    /// so it is committed with it, and a change imports that model alone. A folder's is for new models.
    /// </summary>
    [Serializable]
    internal sealed class ImportSetting
    {
        const string Mark = "keytrim 1 ";

        public Settings Settings;

        /// <summary>The model's own Anim. Compression, to give back.</summary>
        public ModelImporterAnimationCompression Compression;

        /// <summary>Null if it is off.</summary>
        public static ImportSetting Of(AssetImporter importer) =>
            importer.userData.StartsWith(Mark, StringComparison.Ordinal)
                ? JsonUtility.FromJson<ImportSetting>(importer.userData.Substring(Mark.Length))
                : null;

        public static bool IsTakenByAnother(AssetImporter importer) => importer.userData != "" && Of(importer) == null;

        /// <summary>Turns it on, or with null off. Returns whether that changed anything.</summary>
        public static bool Set(AssetImporter importer, Settings settings)
        {
            var model = importer as ModelImporter;
            ImportSetting old = Of(importer);
            if (IsTakenByAnother(importer) || (old == null && settings == null))
            {
                return false;
            }
            var setting = new ImportSetting
            {
                Settings = settings,
                Compression = old?.Compression ?? model?.animationCompression ?? ModelImporterAnimationCompression.Off,
            };
            string before = importer.userData;
            importer.userData = settings == null ? "" : Mark + JsonUtility.ToJson(setting);
            if (model != null)
            {
                // Unity's own reduction would add an error that nothing measures.
                model.animationCompression = settings == null ? setting.Compression : ModelImporterAnimationCompression.Off;
            }
            return importer.userData != before;
        }
    }
}
