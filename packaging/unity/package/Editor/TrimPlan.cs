using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Keytrim
{
    /// <summary>What trimming would do to some clips. Making it is the simulation.</summary>
    internal sealed class TrimPlan
    {
        const string UndoName = "Trim Keyframes";

        public readonly List<ClipEdit> Edits = new List<ClipEdit>();

        /// <summary>A line for each clip that is left alone, with the reason.</summary>
        public readonly List<string> Skipped = new List<string>();

        readonly SpentList spent = new SpentList();

        /// <summary>Changes nothing. `model` may be null. Returns null if the user cancels.</summary>
        public static TrimPlan Make(AnimationClip[] clips, Settings settings, GameObject model)
        {
            var plan = new TrimPlan();
            RigReader rig = model != null ? new RigReader(model) : null;
            try
            {
                for (int i = 0; i < clips.Length; i++)
                {
                    if (EditorUtility.DisplayCancelableProgressBar("keytrim", clips[i].name, (float)i / clips.Length))
                    {
                        return null;
                    }
                    string reason = ClipSelection.WhyReadOnly(clips[i]) ?? plan.TryAdd(clips[i], settings, rig);
                    if (reason != null)
                    {
                        plan.Skipped.Add($"Skipped {clips[i].name}: {reason}.");
                    }
                }
            }
            finally
            {
                EditorUtility.ClearProgressBar();
            }
            return plan;
        }

        /// <summary>Writes every clip as one undo step, or none if a write fails. Call it once.</summary>
        public void Apply()
        {
            ClipEdit[] changed = Edits.Where(edit => edit.Result.Changed).ToArray();
            if (changed.Length == 0)
            {
                return;
            }
            Undo.IncrementCurrentGroup();
            Undo.SetCurrentGroupName(UndoName);
            int group = Undo.GetCurrentGroup();
            try
            {
                foreach (ClipEdit edit in changed)
                {
                    Undo.RegisterCompleteObjectUndo(edit.Clip, UndoName);
                    edit.Write();
                    if (edit.Result.Spent != null)
                    {
                        SpentNotes.Add(spent, edit.Clip, edit.Result.Spent);
                    }
                }
                spent.Save();
            }
            catch
            {
                Undo.RevertAllDownToGroup(group);
                throw;
            }
            Undo.CollapseUndoOperations(group);
        }

        // Returns null, or why the library refused the clip.
        string TryAdd(AnimationClip clip, Settings settings, RigReader rig)
        {
            try
            {
                Edits.Add(new ClipEdit(clip, settings, rig, SpentNotes.Find(spent, clip)));
                return null;
            }
            catch (TrimException refusal)
            {
                return refusal.Message;
            }
        }
    }
}
