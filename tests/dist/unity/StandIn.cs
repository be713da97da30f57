// Stands in for the calls of Unity that the package makes, with their documented signatures and no
// more behaviour than the tests need. It shows that the package's own logic is sound; it cannot
// show how Unity behaves.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using Object = UnityEngine.Object;

namespace UnityEngine
{
    [Flags] public enum HideFlags { None = 0, HideInHierarchy = 1, NotEditable = 8 }
    public enum WeightedMode { None = 0, In = 1, Out = 2, Both = 3 }
    public enum WrapMode { Loop = 2, PingPong = 4, ClampForever = 8 }
    public struct Vector2 { }
    public sealed class SerializeField : Attribute { }

    public class Object
    {
        public string name;
        public HideFlags hideFlags;

        public static T Instantiate<T>(T original) where T : Object, new()
        {
            var copy = new T();
            UnityEditor.EditorUtility.CopySerialized(original, copy);
            copy.name += "(Clone)";
            return copy;
        }

        public static void DestroyImmediate(Object obj) { }
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }
    }

    public struct Quaternion { public float x, y, z, w; }

    public class GameObject : Object
    {
        public Transform transform;
        public T[] GetComponentsInChildren<T>(bool includeInactive) => transform.GetComponentsInChildren<T>(includeInactive);
    }

    public class Transform : Object
    {
        public readonly List<object> Components = new List<object>();
        public readonly List<Transform> Children = new List<Transform>();
        public Transform parent;
        public Vector3 localPosition, localScale = new Vector3 { x = 1, y = 1, z = 1 };
        public Quaternion localRotation = new Quaternion { w = 1 };

        public Transform Find(string path) =>
            path.Split('/').Aggregate(this, (node, step) => node?.Children.Find(child => child.name == step));

        public T[] GetComponentsInChildren<T>(bool includeInactive) => Components.Prepend(this).OfType<T>()
            .Concat(Children.SelectMany(child => child.GetComponentsInChildren<T>(includeInactive))).ToArray();
    }

    public struct Keyframe
    {
        public float time, value, inTangent, outTangent, inWeight, outWeight;
        public WeightedMode weightedMode;
        public bool Broken, LeftFree, RightFree;
    }

    public class AnimationCurve
    {
        Keyframe[] stored = new Keyframe[0];
        public WrapMode preWrapMode = WrapMode.ClampForever, postWrapMode = WrapMode.ClampForever;
        public int length => stored.Length;
        public Keyframe[] keys { get => stored.ToArray(); set => stored = value.ToArray(); }
        public AnimationCurve Copy() => (AnimationCurve)MemberwiseClone();
    }

    public class AnimationClip : Object
    {
        public float frameRate = 30;
        public bool humanMotion;
        public Dictionary<string, AnimationCurve> Floats = new Dictionary<string, AnimationCurve>();
        public Dictionary<string, UnityEditor.ObjectReferenceKeyframe[]> References =
            new Dictionary<string, UnityEditor.ObjectReferenceKeyframe[]>();
        public string AssetPath;
        public bool Dirty, Locked, Unwritable;
    }

    public static class GUILayout
    {
        public static string Pressed;
        public static bool Button(string text) => text == Pressed;
    }

    public static class GUIUtility
    {
        public static void ExitGUI() { }
    }
}

namespace UnityEditor
{
    public enum MessageType { Info, Warning }
    public enum StatusQueryOptions { UseCachedIfPossible }

    public struct ObjectReferenceKeyframe
    {
        public float time;
        public Object value;
    }

    public struct EditorCurveBinding
    {
        public string path, propertyName;
        public Type type;
        public bool isDiscreteCurve => propertyName == "state";

        public static EditorCurveBinding FloatCurve(string path, Type type, string name) =>
            new EditorCurveBinding { path = path, type = type, propertyName = name };
    }

    public static class AnimationUtility
    {
        public enum TangentMode { Free }

        public static EditorCurveBinding[] GetCurveBindings(AnimationClip clip) =>
            Bindings(clip.Floats.Keys);

        public static EditorCurveBinding[] GetObjectReferenceCurveBindings(AnimationClip clip) =>
            Bindings(clip.References.Keys);

        public static AnimationCurve GetEditorCurve(AnimationClip clip, EditorCurveBinding binding) =>
            clip.Floats.GetValueOrDefault(binding.propertyName)?.Copy();

        public static ObjectReferenceKeyframe[] GetObjectReferenceCurve(
            AnimationClip clip, EditorCurveBinding binding) => clip.References[binding.propertyName];

        public static void SetEditorCurves(
            AnimationClip clip, EditorCurveBinding[] bindings, AnimationCurve[] curves)
        {
            if (clip.Unwritable)
            {
                throw new InvalidOperationException();
            }
            for (int i = 0; i < bindings.Length; i++)
            {
                clip.Floats[bindings[i].propertyName] = curves[i];
            }
        }

        public static void SetObjectReferenceCurve(
            AnimationClip clip, EditorCurveBinding binding, ObjectReferenceKeyframe[] keys) =>
            clip.References[binding.propertyName] = keys;

        public static void SetKeyBroken(AnimationCurve curve, int i, bool broken) =>
            Recalculate(curve, keys => keys[i].Broken = broken);

        public static void SetKeyLeftTangentMode(AnimationCurve curve, int i, TangentMode mode) =>
            Recalculate(curve, keys => keys[i].LeftFree = true);

        public static void SetKeyRightTangentMode(AnimationCurve curve, int i, TangentMode mode) =>
            Recalculate(curve, keys => keys[i].RightFree = true);

        // Unity says that these calls recalculate tangents. The worst that could mean is all of them.
        static void Recalculate(AnimationCurve curve, Action<Keyframe[]> change)
        {
            Keyframe[] keys = curve.keys;
            change(keys);
            for (int i = 0; i < keys.Length; i++)
            {
                keys[i].inTangent = keys[i].outTangent = 1000;
            }
            curve.keys = keys;
        }

        static EditorCurveBinding[] Bindings(IEnumerable<string> names) =>
            names.Select(name => EditorCurveBinding.FloatCurve("Körper/腕", typeof(Transform), name)).ToArray();
    }

    // A path serves as its own GUID.
    public static class AssetDatabase
    {
        public static readonly List<AnimationClip> Clips = new List<AnimationClip>();

        public static string GUIDToAssetPath(string guid) => guid;
        public static string[] GetSubFolders(string path) =>
            AssetImporter.All.Keys.Where(at => IsValidFolder(at) && System.IO.Path.GetDirectoryName(at) == path).ToArray();

        public static void StartAssetEditing() { }
        public static void StopAssetEditing() { }
        public static bool IsOpenForEdit(string path, StatusQueryOptions options) => !path.StartsWith("Packages/");
        public static string GetAssetPath(Object asset) => ((AnimationClip)asset).AssetPath;
        public static bool IsValidFolder(string path) => !System.IO.Path.HasExtension(path);
        public static bool IsForeignAsset(Object asset) => GetAssetPath(asset).EndsWith(".fbx");

        public static bool IsOpenForEdit(Object asset, StatusQueryOptions options) =>
            !((AnimationClip)asset).Locked;

        public static string[] FindAssets(string filter, string[] folders) =>
            Clips.Select(GetAssetPath).Where(path => folders.Any(path.StartsWith)).ToArray();

        public static Object[] LoadAllAssetsAtPath(string path) =>
            Clips.Where(clip => clip.AssetPath == path)
                .Concat<Object>((AssetImporter.GetAtPath(path) as ModelImporter)?.Context.Added ?? new List<Object>()).ToArray();
    }

    public static class Selection
    {
        public static Object[] objects = new Object[0];
        public static string[] assetGUIDs = new string[0];
    }

    public static class Undo
    {
        static readonly List<Tuple<int, Action>> records = new List<Tuple<int, Action>>();
        static int current;

        public static int Steps => records.Select(record => record.Item1).Distinct().Count();
        public static void IncrementCurrentGroup() => current++;
        public static int GetCurrentGroup() => current;
        public static void SetCurrentGroupName(string name) { }
        public static void CollapseUndoOperations(int group) { }
        public static void PerformUndo() => RevertAllDownToGroup(records.Last().Item1);

        public static void RegisterCompleteObjectUndo(Object asset, string name)
        {
            var clip = (AnimationClip)asset;
            var floats = clip.Floats.ToDictionary(pair => pair.Key, pair => pair.Value);
            var references = clip.References.ToDictionary(pair => pair.Key, pair => pair.Value);
            records.Add(Tuple.Create<int, Action>(current, () =>
            {
                clip.Floats = floats;
                clip.References = references;
            }));
        }

        public static void RevertAllDownToGroup(int group)
        {
            while (records.Count > 0 && records.Last().Item1 >= group)
            {
                records.Last().Item2();
                records.RemoveAt(records.Count - 1);
            }
        }
    }

    public static class EditorUtility
    {
        public static string CancelAt;
        public static bool IsDirty(Object asset) => ((AnimationClip)asset).Dirty;

        public static void SetDirty(Object asset)
        {
            if (asset is AnimationClip clip)
            {
                clip.Dirty = true;
            }
        }

        public static void CopySerialized(Object source, Object dest)
        {
            dest.name = source.name;
            ((AnimationClip)dest).Floats = new Dictionary<string, AnimationCurve>(((AnimationClip)source).Floats);
        }

        public static bool DisplayCancelableProgressBar(string title, string info, float done) => info == CancelAt;
        public static void ClearProgressBar() { }
    }

    public sealed class MenuItem : Attribute
    {
        public MenuItem(string name, bool isValidateFunction = false) { }
    }

    public class EditorWindow
    {
        public static EditorWindow Current;

        public static T GetWindow<T>(string title) where T : EditorWindow =>
            (T)(Current = Current ?? Activator.CreateInstance<T>());

        public void Repaint() { }
    }

    public static class EditorGUI
    {
        public static int indentLevel;
    }

    // Writes down what is drawn, and answers with what a test has typed.
    public static class EditorGUILayout
    {
        public static readonly List<string> Drawn = new List<string>();
        public static readonly Dictionary<string, object> Typed = new Dictionary<string, object>();

        public static bool Toggle(string label, bool value) => Field(label, value);
        public static bool BeginToggleGroup(string label, bool value) => Field(label, value);
        public static double DoubleField(string label, double value) => Field(label, value);
        public static Object ObjectField(string label, Object value, Type type, bool allowSceneObjects) => Field(label, value);
        public static void HelpBox(string message, MessageType type) => Drawn.Add(message);
        public static void LabelField(string label) => Drawn.Add(label);
        public static void LabelField(string label, string text) => Drawn.Add($"{label} {text}");
        public static Vector2 BeginScrollView(Vector2 scroll) => scroll;
        public static void EndScrollView() { }
        public static void EndToggleGroup() { }
        public static void BeginHorizontal() { }
        public static void EndHorizontal() { }

        public static bool Foldout(bool open, string content, bool toggleOnLabelClick)
        {
            Drawn.Add(content);
            return true;
        }

        static T Field<T>(string label, T value) => (T)Typed.GetValueOrDefault(label, value);
    }
}
