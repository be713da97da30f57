// Trimming on import, driven from the window.
using System;
using System.Linq;
using UnityEditor;
using UnityEngine;

static partial class Tests
{
    const string Swing = "localEulerAnglesRaw.z";

    public static void AnImportedClipIsBoundedAtTheOutermostVertexOfItsSkin()
    {
        ModelImporter model = Model("Assets/Hero.fbx");
        Transform root = model.Root.transform, arm = root.Find("Körper/腕");
        // The far vertex lies 5 m from the joint, which is 3 m from the origin.
        var mesh = new Mesh
        {
            vertices = new[] { new Vector3(3, 0, 0), new Vector3(5, 0.1f, 0), new Vector3(8, 0, 0) },
            boneWeights = Enumerable.Repeat(new BoneWeight { boneIndex0 = 1, weight0 = 1 }, 3).ToArray(),
            bindposes = new[] { new Matrix4x4(), new Matrix4x4 { Offset = new Vector3(-3, 0, 0) } },
        };
        root.Components.Add(new SkinnedMeshRenderer { transform = root, sharedMesh = mesh, bones = new[] { root, arm } });
        EditorGUILayout.Typed["Tolerance"] = true;
        EditorGUILayout.Typed["World (mm)"] = 4.0;
        Press("Trim on import", model.assetPath);
        double millimetres = ErrorOf(model.Clip, Swing, model.Bake()) * Math.PI / 180 * 5000;
        Check(model.Clip.Floats[Swing].length < 30 && millimetres <= 4 && millimetres > 1, $"{millimetres} mm");
        Shows("Trimmed on import: 183 → ", "Swing: 183 → ", " keys, within ");
        Press("Simulate", model.assetPath);
        Shows("Swing: 183 → ");
        Check(AssetPostprocessor.Console.Count == 0);
    }

    public static void OnlyTheModelsConcernedAreImportedAgainAndStoppingGivesTheOldClipsBack()
    {
        ModelImporter hero = Model("Assets/Cast/Deep/Hero.fbx"), other = Model("Assets/Props/Door.fbx");
        string before = Times(hero.Clip.Floats[Swing]);
        EditorGUILayout.Typed["Tolerance"] = true;
        Press("Trim on import", "Assets/Cast");
        Press("Trim on import", "Assets/Cast");
        Check(hero.Imports == 2 && other.Imports == 1 && Times(hero.Clip.Floats[Swing]) != before);
        EditorGUILayout.Typed["World (mm)"] = 3.0;
        hero.animationCompression = ModelImporterAnimationCompression.KeyframeReduction;
        hero.SaveAndReimport();
        Check(hero.animationCompression == ModelImporterAnimationCompression.Off);
        Press("Trim on import", "Assets/Cast");
        ModelImporter added = Model("Assets/Cast/Deep/New.fbx");
        Check(hero.Imports == 4 && Times(added.Clip.Floats[Swing]) == Times(hero.Clip.Floats[Swing]));
        Press("Stop trimming on import", "Assets");
        foreach (ModelImporter model in new[] { hero, added, other, Model("Assets/Cast/Late.fbx") })
        {
            Check(model.userData == "" && model.animationCompression == ModelImporterAnimationCompression.Optimal);
            Check(Times(model.Clip.Floats[Swing]) == before);
        }
        Check(other.Imports == 1);
    }

    public static void AHumanoidClipGetsTheMuscleBoundAndSaysSo()
    {
        const string Muscle = "Spine Front-Back"; // 40 degrees at 1
        ModelImporter model = Model("Assets/Hero.fbx", () =>
        {
            AnimationClip clip = Clip("Assets/Bow.anim");
            clip.humanMotion = true;
            clip.Floats[Muscle] = Baked(t => Math.Sin(3 * t));
            return clip;
        });
        EditorGUILayout.Typed["Tolerance"] = true;
        EditorGUILayout.Typed["Other (% of range)"] = 10.0;
        Press("Trim on import", model.assetPath);
        double degrees = ErrorOf(model.Clip, Muscle, model.Bake()) * 40;
        Check(degrees <= 0.2501 && degrees > 0.025, $"{degrees} degrees");
        Shows("humanoid: each muscle within 0.25°");
    }

    public static void AFailureOnImportLeavesTheClipWithOneLine()
    {
        ModelImporter model = Model("Assets/Hero.fbx");
        AssetImportContext.Refuses = true;
        EditorGUILayout.Typed["Tolerance"] = true;
        Press("Trim on import", model.assetPath);
        Check(model.Clip.name == "Swing" && model.Clip.Floats.Values.All(curve => curve.length == 61));
        Check(AssetPostprocessor.Console.Single() == "keytrim left Swing of Assets/Hero.fbx as it was: refused");
    }

    public static void AModelWhoseMetaFileIsNotOursToChangeIsSkipped()
    {
        ModelImporter used = Model("Assets/Used.fbx"), locked = Model("Packages/Locked.fbx");
        used.userData = "{\"tool\":1}";
        Press("Trim on import", used.assetPath);
        Shows("another tool uses the userData");
        Press("Stop trimming on import", used.assetPath);
        Press("Trim on import", locked.assetPath);
        Shows("read-only package");
        Check(used.userData == "{\"tool\":1}" && used.Imports == 1 && locked.Imports == 1);
    }

    static ModelImporter Model(string path, Func<AnimationClip> bake = null)
    {
        var root = new GameObject { name = "Hero", transform = Chain("Hero", "Körper", "腕") };
        var model = new ModelImporter { assetPath = path, Root = root, Bake = bake ?? Swinging };
        AssetImporter.All[path] = model;
        model.SaveAndReimport();
        return model;
    }

    // `source` leaves the project again.
    static double ErrorOf(AnimationClip clip, string name, AnimationClip source)
    {
        AssetDatabase.Clips.Remove(source);
        return Enumerable.Range(0, 601).Max(
            step => Math.Abs(Play(clip.Floats[name], step / 300.0) - Play(source.Floats[name], step / 300.0)));
    }
}
