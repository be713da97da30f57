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

        readonly HashSet<ClipReport> unfolded = new HashSet<ClipReport>();

        // An imported clip has only its report, and not its curves.
        readonly Dictionary<ClipReport, TrimmedClip> rows = new Dictionary<ClipReport, TrimmedClip>();
        readonly List<string> skipped = new List<string>();
        string status = "Select clips, models or folders in the Project window.";
        Vector2 scroll;

        [MenuItem("Window/Animation/keytrim")]
        static void Open() => GetWindow<TrimWindow>("keytrim");

        [MenuItem(ContextMenuPath)]
        static void SimulateSelection() => GetWindow<TrimWindow>("keytrim").Simulate();

        [MenuItem(ContextMenuPath, true)]
        static bool HasSelection() => Selection.assetGUIDs.Length > 0;

        void OnGUI()
        {
            DrawSettings();
            EditorGUILayout.BeginHorizontal();
            Action pressed = GUILayout.Button("Simulate") ? Simulate : (Action)null;
            pressed = GUILayout.Button("Trim") ? () => Run(() => TrimClips(write: true)) : pressed;
            pressed = GUILayout.Button("Trim on import") ? () => Run(() => SetImport(settings)) : pressed;
            pressed = GUILayout.Button("Stop trimming on import") ? () => Run(() => SetImport(null)) : pressed;
            EditorGUILayout.EndHorizontal();
            EditorGUILayout.HelpBox(status, MessageType.Info);
            DrawRows();
            // Last, because the controls must not change between laying out and drawing.
            if (pressed != null)
            {
                pressed();
                GUIUtility.ExitGUI();
            }
        }

        void Simulate() => Run(() => TrimClips(write: false));

        void Run(Func<string> action)
        {
            rows.Clear();
            skipped.Clear();
            unfolded.Clear();
            try
            {
                status = action();
            }
            catch (DllNotFoundException)
            {
                status = "The package has no keytrim library for this system: see its README.";
            }
            Repaint();
        }

        // Trim makes its own plan: the clips may have changed since the simulation.
        string TrimClips(bool write)
        {
            string[] trimmed = ClipSelection.Models().Where(path => ImportSetting.Of(AssetImporter.GetAtPath(path)) != null).ToArray();
            AnimationClip[] clips = ClipSelection.Find().Where(clip => !trimmed.Contains(AssetDatabase.GetAssetPath(clip))).ToArray();
            TrimPlan plan = TrimPlan.Make(clips, settings, rig);
            if (plan == null)
            {
                return "Cancelled. Nothing was changed.";
            }
            if (write)
            {
                plan.Apply();
            }
            skipped.AddRange(plan.Skipped);
            plan.Edits.ForEach(edit => rows.Add(edit.Report, edit.Result));
            string counts = Counts(rows.Keys);
            string own = rows.Count == 0 ? "The selection has no clip that can be trimmed here."
                : write ? $"Trimmed: {counts}." : $"Simulated: {counts}. Nothing was changed.";
            return trimmed.Length == 0 ? own : $"{own} {ListImported(trimmed)}";
        }

        string SetImport(Settings wanted)
        {
            string[] models = ClipSelection.Models();
            skipped.AddRange(ImportPlan.Apply(ClipSelection.Folders().Concat(models).ToArray(), wanted));
            return wanted == null ? "The selected models are imported as they were before." : ListImported(models);
        }

        string ListImported(string[] models)
        {
            ClipReport[] reports = models.SelectMany(ImportTrimmer.ReportsOf).ToArray();
            Array.ForEach(reports, report => rows.Add(report, null));
            return $"Trimmed on import: {Counts(reports)}.";
        }

        void DrawSettings()
        {
            settings.KeepLastKeys = EditorGUILayout.Toggle("Keep last keys", settings.KeepLastKeys);
            settings.UseTolerance = EditorGUILayout.BeginToggleGroup("Tolerance", settings.UseTolerance);
            rig = (GameObject)EditorGUILayout.ObjectField("Rig", rig, typeof(GameObject), true);
            settings.WorldMillimetres = Bound("World (mm)", settings.WorldMillimetres);
            settings.PositionMillimetres = Bound("Position (mm)", settings.PositionMillimetres);
            settings.RotationDegrees = Bound("Rotation (degrees)", settings.RotationDegrees);
            settings.OtherPercent = Bound("Other (% of range)", settings.OtherPercent);
            settings.KeepValues = EditorGUILayout.Toggle("Only delete keys", settings.KeepValues);
            EditorGUILayout.EndToggleGroup();
        }

        void DrawRows()
        {
            scroll = EditorGUILayout.BeginScrollView(scroll);
            foreach (string line in skipped)
            {
                EditorGUILayout.HelpBox(line, MessageType.Warning);
            }
            foreach (ClipReport report in rows.Keys)
            {
                string title = $"{report.Name}: {Counts(report.KeysBefore, report.KeysAfter)}";
                title += report.Bound == "" ? "" : $", {report.Bound}";
                if (rows[report] == null)
                {
                    EditorGUILayout.LabelField(title);
                }
                else if (EditorGUILayout.Foldout(unfolded.Contains(report), title, true))
                {
                    unfolded.Add(report);
                    DrawCurves(rows[report]);
                }
                else
                {
                    unfolded.Remove(report);
                }
                foreach (string warning in report.Warnings)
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

        static string Counts(IEnumerable<ClipReport> reports) =>
            Counts(reports.Sum(report => report.KeysBefore), reports.Sum(report => report.KeysAfter));

        static string Counts(int before, int after) => $"{before:N0} → {after:N0} keys";
    }
}
