using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Keytrim
{
    /// <summary>Trims the clips of a model that has an ImportSetting, as Unity imports them.</summary>
    internal sealed class ImportTrimmer : AssetPostprocessor
    {
        const string RecordPrefix = "keytrim ";

        // Unity makes one postprocessor for each import.
        RigReader rig;
        int recordCount;

        /// <summary>Raising it has Unity import every model again.</summary>
        public override uint GetVersion() => 1;

        /// <summary>After other postprocessors, whose changes to a clip are then measured too.</summary>
        public override int GetPostprocessOrder() => 1000;

        /// <summary>What the last import made of each clip of a model.</summary>
        public static ClipReport[] ReportsOf(string path) =>
            AssetDatabase.LoadAllAssetsAtPath(path).OfType<TextAsset>()
                .Where(record => record.name.StartsWith(RecordPrefix, StringComparison.Ordinal))
                .Select(record => JsonUtility.FromJson<ClipReport>(record.text)).ToArray();

        void OnPreprocessModel() => Attempt("the model", () =>
        {
            // Setting it again also turns Unity's reduction off, should someone have turned it on.
            ImportSetting setting = ImportSetting.Of(assetImporter) ?? (assetImporter.importSettingsMissing ? OfFolder() : null);
            if (setting != null)
            {
                ImportSetting.Set(assetImporter, setting.Settings);
            }
        });

        void OnPostprocessAnimation(GameObject root, AnimationClip clip) => Attempt(clip.name, () =>
        {
            ImportSetting setting = ImportSetting.Of(assetImporter);
            if (setting != null && !ClipSelection.IsPreview(clip))
            {
                rig = rig ?? new RigReader(root);
                Write(new ClipEdit(clip, setting.Settings, rig, spent: null));
            }
        });

        void Write(ClipEdit edit)
        {
            AnimationClip original = Object.Instantiate(edit.Clip);
            original.name = edit.Clip.name;
            try
            {
                edit.Write();
                string name = RecordPrefix + recordCount++;
                var record = new TextAsset(JsonUtility.ToJson(edit.Report)) { name = name, hideFlags = HideFlags.HideInHierarchy };
                context.AddObjectToAsset(name, record);
            }
            catch
            {
                EditorUtility.CopySerialized(original, edit.Clip);
                throw;
            }
            finally
            {
                Object.DestroyImmediate(original);
            }
        }

        ImportSetting OfFolder()
        {
            for (string path = Path.GetDirectoryName(assetPath); path != ""; path = Path.GetDirectoryName(path))
            {
                AssetImporter folder = AssetImporter.GetAtPath(path.Replace('\\', '/'));
                if (folder != null && ImportSetting.Of(folder) != null)
                {
                    return ImportSetting.Of(folder);
                }
            }
            return null;
        }

        // Nothing may fail an import.
        void Attempt(string what, Action action)
        {
            try
            {
                action();
            }
            catch (Exception failure)
            {
                LogWarning($"keytrim left {what} of {assetPath} as it was: {failure.Message.Split('\n')[0]}");
            }
        }
    }
}
