// The part of the stand-in that imports models, in the order that Unity documents.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using UnityEngine;
using Object = UnityEngine.Object;

namespace UnityEngine
{
    public struct BoneWeight
    {
        public int boneIndex0, boneIndex1, boneIndex2, boneIndex3;
        public float weight0, weight1, weight2, weight3;
    }

    // Only a translation.
    public struct Matrix4x4
    {
        public Vector3 Offset;
        public Vector3 MultiplyPoint3x4(Vector3 p) => new Vector3(p.x + Offset.x, p.y + Offset.y, p.z + Offset.z);
    }

    public class Mesh
    {
        public Vector3[] vertices;
        public BoneWeight[] boneWeights = new BoneWeight[0];
        public Matrix4x4[] bindposes = new Matrix4x4[0];
    }

    public class MeshFilter
    {
        public Transform transform;
        public Mesh sharedMesh;
    }

    public class SkinnedMeshRenderer
    {
        public Transform transform;
        public Mesh sharedMesh;
        public Transform[] bones;
    }

    public class TextAsset : Object
    {
        public TextAsset(string text) => this.text = text;
        public string text { get; }
    }

    // Text stands for a deep copy of public fields, and is equal for equal ones.
    public static class JsonUtility
    {
        public static string ToJson(object value)
        {
            var bytes = new System.IO.MemoryStream();
            new System.Runtime.Serialization.Formatters.Binary.BinaryFormatter().Serialize(bytes, value);
            return Convert.ToBase64String(bytes.ToArray());
        }

        public static T FromJson<T>(string text) => (T)new System.Runtime.Serialization.Formatters.Binary.BinaryFormatter()
            .Deserialize(new System.IO.MemoryStream(Convert.FromBase64String(text)));
    }
}

namespace UnityEditor
{
    public enum ModelImporterAnimationCompression { Off, KeyframeReduction, KeyframeReductionAndCompression, Optimal }

    public class AssetImportContext
    {
        public static bool Refuses;
        public readonly List<Object> Added = new List<Object>();

        public void AddObjectToAsset(string identifier, Object obj) =>
            Added.Add(Refuses ? throw new InvalidOperationException("refused\nat length") : obj);
    }

    public class AssetPostprocessor
    {
        public static readonly List<string> Console = new List<string>();
        public string assetPath;
        public AssetImportContext context;
        public AssetImporter assetImporter => AssetImporter.GetAtPath(assetPath);
        public void LogWarning(string warning) => Console.Add(warning);
        public virtual uint GetVersion() => 0;
        public virtual int GetPostprocessOrder() => 0;
    }

    public class AssetImporter : Object
    {
        public static readonly Dictionary<string, AssetImporter> All = new Dictionary<string, AssetImporter>();
        public string assetPath, userData = "";
        public bool importSettingsMissing = true;

        public static AssetImporter GetAtPath(string path) =>
            !All.ContainsKey(path) && AssetDatabase.IsValidFolder(path)
                ? All[path] = new AssetImporter { assetPath = path }
                : All.GetValueOrDefault(path);

        public virtual void SaveAndReimport() { }
    }

    public class ModelImporter : AssetImporter
    {
        public ModelImporterAnimationCompression animationCompression = ModelImporterAnimationCompression.Optimal;
        public GameObject Root;
        public Func<AnimationClip> Bake;
        public AnimationClip Clip;
        public AssetImportContext Context;
        public int Imports;

        public override void SaveAndReimport()
        {
            Imports++;
            Context = new AssetImportContext();
            var processor = new Keytrim.ImportTrimmer { assetPath = assetPath, context = Context };
            Action<string, object[]> call = (name, args) =>
                processor.GetType().GetMethod(name, BindingFlags.NonPublic | BindingFlags.Instance).Invoke(processor, args);
            call("OnPreprocessModel", null);
            AssetDatabase.Clips.Remove(Clip);
            Clip = Bake();
            Clip.AssetPath = assetPath;
            // Unity's own reduction, at its worst: before the callback, and far from the source.
            foreach (AnimationCurve curve in Clip.Floats.Values.Where(_ => animationCompression != ModelImporterAnimationCompression.Off))
            {
                curve.keys = curve.keys.Where((key, i) => i % 20 == 0).ToArray();
            }
            call("OnPostprocessAnimation", new object[] { Root, Clip });
            importSettingsMissing = false;
        }
    }
}
