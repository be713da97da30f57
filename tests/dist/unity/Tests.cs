// Drives the window as a user would, on the real library. Without an argument it lists its tests;
// with a test's name it runs that one; and with "layout" it prints that of Native's structs.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Keytrim;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

static partial class Tests
{
    const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    public static void SimulatingCountsEachClipAndCurveAndChangesNothing()
    {
        var clip = Clip("Assets/Idle.anim");
        clip.Floats["m_Color.a"] = Baked(t => 1);
        clip.Floats["m_Intensity"] = Baked(Math.Sin);
        Selection.assetGUIDs = new[] { "Assets" };
        typeof(TrimWindow).GetMethod("SimulateSelection", Private).Invoke(null, null);
        Shows("Simulated: 122 → 62 keys", "Idle: 122 → 62 keys", "61 → 1 keys Körper/腕 : m_Color.a");
        Check(clip.Floats["m_Color.a"].length == 61 && !clip.Dirty && Undo.Steps == 0);
    }

    public static void TrimmingAFolderIsOneUndoStep()
    {
        var clips = new[] { Still("Assets/A.anim"), Still("Assets/Deep/B.controller") };
        var outside = Still("Elsewhere/C.anim");
        Press("Trim");
        Check(clips.All(clip => clip.Dirty && Times(clip.Floats["still"]) == "0 2"));
        Check(!outside.Dirty && Undo.Steps == 1);
        Press("Trim");
        Check(Undo.Steps == 1);
        Undo.PerformUndo();
        Check(clips.All(clip => clip.Floats["still"].length == 61));
    }

    public static void AClipPickedFromAControllerLeavesItsSiblings()
    {
        var clips = new[] { Still("Assets/A.controller"), Still("Assets/A.controller") };
        Selection.objects = new Object[] { clips[1] };
        Press("Trim", "Assets/A.controller");
        Check(!clips[0].Dirty && clips[1].Dirty);
    }

    public static void ReadOnlyClipsAreSkippedWithTheReason()
    {
        Still("Assets/Hero.fbx");
        Still("Assets/Walk.anim").Locked = true;
        Press("Trim");
        Shows("Hero: it is imported", "Walk: it is in a read-only package");
        Check(!AssetDatabase.Clips.Any(clip => clip.Dirty));
    }

    public static void CancellingOrAFailedWriteChangesNothing()
    {
        var first = Still("Assets/A.anim");
        Still("Assets/B.anim").Unwritable = true;
        EditorUtility.CancelAt = "B";
        Press("Trim");
        Shows("Cancelled");
        EditorUtility.CancelAt = null;
        try
        {
            Press("Trim");
            Check(false);
        }
        catch (TargetInvocationException failure) when (failure.InnerException is InvalidOperationException)
        {
            Check(first.Floats["still"].length == 61 && Undo.Steps == 0);
        }
    }

    public static void EachToleranceHoldsOnThePlayedCurve()
    {
        var clip = Clip("Assets/Take.anim");
        var bounds = new[] { 0.002, 0.5, 0.01 * 2 };
        string[] names = { "m_LocalPosition.x", "localEulerAnglesRaw.y", "blendShape.smile" };
        Func<double, double>[] motions = { t => Math.Sin(3 * t), t => 40 * Math.Sin(3 * t), t => Math.Cos(4 * t) };
        for (int i = 0; i < names.Length; i++)
        {
            clip.Floats[names[i]] = Baked(motions[i]);
        }
        var originals = names.Select(name => clip.Floats[name]).ToArray();
        EditorGUILayout.Typed["Tolerance"] = true;
        EditorGUILayout.Typed["Position (mm)"] = 2.0;
        EditorGUILayout.Typed["Rotation (degrees)"] = 0.5;
        EditorGUILayout.Typed["Other (% of range)"] = 1.0;
        Press("Trim");
        for (int i = 0; i < names.Length; i++)
        {
            AnimationCurve trimmed = clip.Floats[names[i]];
            double error = Enumerable.Range(0, 601).Max(
                step => Math.Abs(Play(trimmed, step / 300.0) - Play(originals[i], step / 300.0)));
            Check(trimmed.length < 15 && error <= bounds[i] * 1.001 && error > bounds[i] / 10);
            Check(trimmed.keys.All(key => key.Broken == (key.inTangent != key.outTangent) && key.LeftFree && key.RightFree));
        }
    }

    public static void TheWorldToleranceHoldsAtTheEndOfTheRig()
    {
        AnimationClip clip = Swinging();
        AnimationCurve original = clip.Floats["localEulerAnglesRaw.z"];
        Transform stage = Chain("Stage", "Hero", "Model", "Körper", "腕", "Tip");
        stage.localScale = new Vector3 { x = 5, y = 5, z = 5 };
        UseRig(stage.Find("Hero"));
        Press("Trim");
        AnimationCurve trimmed = clip.Floats["localEulerAnglesRaw.z"];
        double degrees = Enumerable.Range(0, 601).Max(
            step => Math.Abs(Play(trimmed, step / 300.0) - Play(original, step / 300.0)));
        double millimetres = degrees * Math.PI / 180 * 5000;
        Check(trimmed.length < 30 && millimetres <= 4 && millimetres > 0.4, $"{trimmed.length} keys, {millimetres} mm");
        Check(trimmed.keys.All(key => key.Broken == (key.inTangent != key.outTangent) && key.LeftFree && key.RightFree));
        Shows("Swing: 183 → ", " keys, within ");
    }

    public static void ARigThatCannotMeasureAClipLeavesItLossless()
    {
        AnimationClip clip = Swinging();
        UseRig(Chain("Crate", "Körper"));
        Press("Trim");
        Shows("Crate lacks 1 of the clip's 1 paths, such as Körper/腕");
        clip.Floats["localEulerAnglesBaked.x"] = Baked(t => t);
        UseRig(Chain("Hero", "Körper", "腕"));
        Press("Trim");
        Shows("baked from Euler angles");
        Check(clip.Floats["localEulerAnglesRaw.z"].length == 61);
    }

    public static void DiscreteCurvesAndBakedRotationsTakeNoTolerance()
    {
        var clip = Clip("Assets/Take.anim");
        string[] names = { "state", "m_LocalRotation.x", "localEulerAnglesBaked.x" };
        Array.ForEach(names, name => clip.Floats[name] = Baked(t => t / 4));
        EditorGUILayout.Typed["Tolerance"] = true;
        Press("Trim");
        Check(names.All(name => clip.Floats[name].length == 61));
    }

    public static void ALoopingCurveAndTheOptionKeepLastKeys()
    {
        var clip = Still("Assets/A.anim");
        clip.Floats["moving"] = Baked(Math.Sin);
        clip.Floats["looping"] = Baked(t => 1);
        clip.Floats["looping"].postWrapMode = WrapMode.Loop;
        Press("Trim");
        Check(Times(clip.Floats["still"]) == "0" && Times(clip.Floats["looping"]) == "0 2");
        Undo.PerformUndo();
        EditorGUILayout.Typed["Keep last keys"] = true;
        Press("Trim");
        Check(Times(clip.Floats["still"]) == "0 2");
    }

    public static void RepeatedSpritesGoUnlessOneIsMissing()
    {
        var clip = Clip("Assets/Sprite.anim");
        Object a = new Object(), b = new Object();
        clip.References["m_Sprite"] = Flipbook(a, a, a, b, b, b);
        clip.References["m_Material"] = Flipbook(a, a, a, null);
        Press("Trim");
        ObjectReferenceKeyframe[] kept = clip.References["m_Sprite"];
        Check(kept.Length < 6 && kept.Last().time == 5 && kept.First(key => key.value == b).time == 3);
        Check(clip.References["m_Material"].Length == 4);
    }

    public static void ASecondPressSpendsNothingUntilTheFirstIsUndone()
    {
        AnimationClip clip = Swinging();
        Func<string> keys = () => string.Join(" ", clip.Floats["localEulerAnglesRaw.z"].keys.Select(key => $"{key.time}:{key.value}"));
        EditorGUILayout.Typed["Tolerance"] = true;
        Press("Trim");
        string once = keys();
        EditorWindow.Current = null;
        Press("Trim");
        Shows("spent");
        Check(keys() == once && Undo.Steps == 1);
        Undo.PerformUndo();
        Press("Trim");
        Check(keys() == once);
    }

    public static void TheCommandLineAndTheWindowShareTheirNotes()
    {
        AnimationClip clip = Swinging();
        EditorGUILayout.Typed["Tolerance"] = true;
        Press("Trim");
        Directory.CreateDirectory("Assets");
        File.WriteAllText(clip.AssetPath, "\uFEFFsaved\r\n");
        typeof(SpentNotes).GetMethod("OnPostprocessAllAssets", Private).Invoke(null, new[] { new[] { clip.AssetPath }, null, null, null });
        // The SHA-256 of "saved\n".
        string line = File.ReadAllLines(".keytrim-spent").Single(text => text.StartsWith("Assets/Swing.anim 2f0bc36d997d0234300e13257d8aaa4444ff4b6b24b4b56293da3bcdd5d9eb63 {"));
        File.WriteAllLines(".keytrim-spent", new[] { "keytrim spent 1", line });
        Undo.PerformUndo();
        clip.Dirty = false;
        Press("Trim");
        Check(clip.Floats["localEulerAnglesRaw.z"].length == 61);
    }

    public static void TheLibrarysRefusalIsShown()
    {
        Still("Assets/A.anim").frameRate = -1;
        Press("Trim");
        Shows("Skipped A: ", "sample_rate");
    }

    static void Main(string[] args)
    {
        MethodInfo[] tests = typeof(Tests).GetMethods(BindingFlags.Public | BindingFlags.Static);
        if (args.Length == 0)
        {
            Array.ForEach(tests, test => Console.WriteLine(test.Name));
            return;
        }
        if (args[0] == "layout")
        {
            foreach (Type type in typeof(Native).GetNestedTypes().Where(type => !type.IsEnum))
            {
                Array.ForEach(type.GetFields(), field => Console.WriteLine(
                    $"{type.Name} {Marshal.SizeOf(type)} {field.Name} {Marshal.OffsetOf(type, field.Name)}"));
            }
            return;
        }
        tests.Single(test => test.Name == args[0]).Invoke(null, null);
        Console.WriteLine("passed");
    }

    static void Check(bool holds, string detail = "")
    {
        if (!holds)
        {
            throw new Exception($"The check failed. {detail}");
        }
    }

    static void Draw(string pressed)
    {
        GUILayout.Pressed = pressed;
        EditorGUILayout.Drawn.Clear();
        typeof(TrimWindow).GetMethod("OnGUI", Private).Invoke(EditorWindow.GetWindow<TrimWindow>(""), null);
    }

    static void Press(string button, string selected = "Assets")
    {
        Selection.assetGUIDs = new[] { selected };
        Draw(button);
    }

    static void Shows(params string[] texts)
    {
        Draw(null);
        string drawn = string.Join("\n", EditorGUILayout.Drawn);
        Check(texts.All(drawn.Contains), drawn);
    }

    static AnimationClip Clip(string path)
    {
        var clip = new AnimationClip { AssetPath = path, name = Path.GetFileNameWithoutExtension(path) };
        AssetDatabase.Clips.Add(clip);
        return clip;
    }

    static AnimationClip Still(string path)
    {
        AnimationClip clip = Clip(path);
        clip.Floats["still"] = Baked(t => 0.5);
        return clip;
    }

    static AnimationClip Swinging()
    {
        AnimationClip clip = Clip("Assets/Swing.anim");
        clip.Floats["localEulerAnglesRaw.x"] = Baked(t => 0);
        clip.Floats["localEulerAnglesRaw.y"] = Baked(t => 0);
        clip.Floats["localEulerAnglesRaw.z"] = Baked(t => 40 * Math.Sin(3 * t));
        return clip;
    }

    // Each node is a metre along x from its parent.
    static Transform Chain(params string[] names)
    {
        var root = new Transform { name = names[0], localPosition = new Vector3 { x = 1 } };
        if (names.Length > 1)
        {
            root.Children.Add(Chain(names.Skip(1).ToArray()));
            root.Children[0].parent = root;
        }
        return root;
    }

    static void UseRig(Transform node)
    {
        EditorGUILayout.Typed["Tolerance"] = true;
        EditorGUILayout.Typed["Rig"] = new GameObject { name = node.name, transform = node };
        EditorGUILayout.Typed["World (mm)"] = 4.0;
        Draw(null);
    }

    // Two seconds, with a key on every frame.
    static AnimationCurve Baked(Func<double, double> motion) => new AnimationCurve
    {
        keys = Enumerable.Range(0, 61).Select(frame => frame / 30.0).Select(t =>
        {
            float slope = (float)((motion(t + 0.0001) - motion(t - 0.0001)) / 0.0002);
            return new Keyframe { time = (float)t, value = (float)motion(t), inTangent = slope, outTangent = slope };
        }).ToArray(),
    };

    static ObjectReferenceKeyframe[] Flipbook(params Object[] frames) =>
        frames.Select((frame, i) => new ObjectReferenceKeyframe { time = i, value = frame }).ToArray();

    static string Times(AnimationCurve curve) => string.Join(" ", curve.keys.Select(key => key.time));

    static double Play(AnimationCurve curve, double time)
    {
        Keyframe[] keys = curve.keys;
        Check(keys.All(key => key.weightedMode == WeightedMode.None));
        int next = Math.Max(1, Array.FindIndex(keys, key => key.time >= time));
        Keyframe a = keys[next - 1], b = keys[next];
        double span = b.time - a.time, u = (time - a.time) / span, v = 1 - u;
        return v * v * ((1 + 2 * u) * a.value + u * span * a.outTangent)
            + u * u * ((1 + 2 * v) * b.value - v * span * b.inTangent);
    }
}
