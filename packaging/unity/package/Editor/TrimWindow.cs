using System;
using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Keytrim
{
    /// <summary>The window, and the menu entries that open it.</summary>
    internal sealed class TrimWindow : EditorWindow
    {
        const string ContextMenuPath = "Assets/Trim Keyframes...";

        [SerializeField] Settings settings = new Settings();
        [SerializeField] GameObject rig;

        readonly HashSet<ClipEdit> unfolded = new HashSet<ClipEdit>();
        TrimPlan plan;
        string status = "Select clips or folders in the Project window.";
        Vector2 scroll;

        [MenuItem("Window/Animation/keytrim")]
        static void Open() => GetWindow<TrimWindow>("keytrim");

        [MenuItem(ContextMenuPath)]
        static void SimulateSelection() => GetWindow<TrimWindow>("keytrim").Run(write: false);

        [MenuItem(ContextMenuPath, true)]
        static bool HasSelection() => Selection.assetGUIDs.Length > 0;

        void OnGUI()
        {
            DrawSettings();
            EditorGUILayout.BeginHorizontal();
            bool simulate = GUILayout.Button("Simulate");
            bool trim = GUILayout.Button("Trim");
            EditorGUILayout.EndHorizontal();
            EditorGUILayout.HelpBox(status, MessageType.Info);
            if (plan != null)
            {
                DrawPlan();
            }
            // Last, because the controls must not change between laying out and drawing.
            if (simulate || trim)
            {
                Run(write: trim);
                GUIUtility.ExitGUI();
            }
        }

        // Trim makes its own plan: the clips may have changed since the simulation.
        void Run(bool write)
        {
            plan = null;
            unfolded.Clear();
            try
            {
                plan = TrimPlan.Make(ClipSelection.Find(), settings, rig);
                if (write)
                {
                    plan?.Apply();
                }
                status = Describe(write);
            }
            catch (DllNotFoundException)
            {
                status = "The package has no keytrim library for this system: see its README.";
            }
            Repaint();
        }

        string Describe(bool written)
        {
            if (plan == null)
            {
                return "Cancelled. Nothing was changed.";
            }
            if (plan.Edits.Count == 0)
            {
                return "The selection has no clip that can be trimmed.";
            }
            string counts = Counts(
                plan.Edits.Sum(edit => edit.Result.KeysBefore), plan.Edits.Sum(edit => edit.Result.KeysAfter));
            return written ? $"Trimmed: {counts}." : $"Simulated: {counts}. Nothing was changed.";
        }

        void DrawSettings()
        {
            settings.KeepLastKeys = EditorGUILayout.Toggle("Keep last keys", settings.KeepLastKeys);
            settings.UseTolerance = EditorGUILayout.BeginToggleGroup("Tolerance", settings.UseTolerance);
            // A rig that was just chosen shows its field next time: the controls must not change while drawing.
            bool hasRig = rig != null;
            rig = (GameObject)EditorGUILayout.ObjectField("Rig", rig, typeof(GameObject), true);
            if (hasRig)
            {
                settings.WorldMillimetres = Bound("World (mm)", settings.WorldMillimetres);
            }
            else
            {
                settings.PositionMillimetres = Bound("Position (mm)", settings.PositionMillimetres);
                settings.RotationDegrees = Bound("Rotation (degrees)", settings.RotationDegrees);
            }
            settings.OtherPercent = Bound("Other (% of range)", settings.OtherPercent);
            settings.KeepValues = EditorGUILayout.Toggle("Only delete keys", settings.KeepValues);
            EditorGUILayout.EndToggleGroup();
        }

        void DrawPlan()
        {
            scroll = EditorGUILayout.BeginScrollView(scroll);
            foreach (string line in plan.Skipped)
            {
                EditorGUILayout.HelpBox(line, MessageType.Warning);
            }
            foreach (ClipEdit edit in plan.Edits.Where(edit => edit.Clip != null))
            {
                string title = $"{edit.Clip.name}: {Counts(edit.Result.KeysBefore, edit.Result.KeysAfter)}";
                if (edit.Result.WorldError.HasValue)
                {
                    title += $", within {edit.Result.WorldError * 1000:G3} mm";
                }
                if (EditorGUILayout.Foldout(unfolded.Contains(edit), title, true))
                {
                    unfolded.Add(edit);
                    DrawCurves(edit.Result);
                }
                else
                {
                    unfolded.Remove(edit);
                }
                foreach (string warning in edit.Result.Warnings)
                {
                    EditorGUILayout.HelpBox(warning, MessageType.Warning);
                }
            }
            EditorGUILayout.EndScrollView();
        }

        static void DrawCurves(TrimmedClip clip)
        {
            EditorGUI.indentLevel++;
            foreach (TrimmedCurve curve in clip.Curves)
            {
                EditorGUILayout.LabelField(Counts(curve.Original.Keys.Length, curve.Kept.Length), curve.Original.Name);
            }
            EditorGUI.indentLevel--;
        }

        static double Bound(string label, double value) => Math.Max(0, EditorGUILayout.DoubleField(label, value));

        static string Counts(int before, int after) => $"{before:N0} → {after:N0} keys";
    }
}
