using System;
using System.Collections.Generic;
using System.Linq;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Keytrim
{
    /// <summary>One clip's curves, read through AnimationUtility and trimmed, ready to write back.</summary>
    internal sealed class ClipEdit
    {
        public readonly AnimationClip Clip;
        public readonly TrimmedClip Result;
        public readonly ClipReport Report;

        // Result.Curves lists the float curves first, then the reference curves.
        readonly EditorCurveBinding[] floats, references;

        /// <summary>`model` is the rig that the clip plays on, and `spent` its note; either may be null.</summary>
        public ClipEdit(AnimationClip clip, Settings settings, RigReader model, string spent)
        {
            // Muscles have no place on a rig until Unity has retargeted them.
            model = clip.humanMotion ? null : model;
            Clip = clip;
            EditorCurveBinding[] all = AnimationUtility.GetCurveBindings(clip);
            floats = all.Where(b => !IsBakedRotation(b)).ToArray();
            references = AnimationUtility.GetObjectReferenceCurveBindings(clip);
            Curve[] curves = floats.Select(ReadFloats).Concat(references.Select(ReadReferences)).ToArray();
            var warnings = new List<string>();
            Rig rig = null;
            if (model != null && settings.UseTolerance && settings.WorldMillimetres > 0)
            {
                if (floats.Length == all.Length)
                {
                    rig = model.Read(floats.Concat(references).ToArray(), warnings);
                }
                else
                {
                    warnings.Add("The world tolerance does not apply to a clip with rotations baked from Euler angles. "
                        + "The command line can trim it.");
                }
            }
            Result = Trimmer.Trim(curves, clip.frameRate, settings, rig, model != null, spent);
            Report = new ClipReport
            {
                Name = clip.name,
                KeysBefore = Result.KeysBefore,
                KeysAfter = Result.KeysAfter,
                Bound = Result.WorldError.HasValue ? $"within {Result.WorldError * 1000:G3} mm"
                    : clip.humanMotion && settings.UseTolerance
                        ? $"humanoid: each muscle within {settings.RotationDegrees:G3}°, and no bound in the world"
                        : "",
                Warnings = warnings.Concat(Result.Warnings).ToArray(),
            };
        }

        /// <summary>Writes the curves that changed. Register the clip for undo first.</summary>
        public void Write()
        {
            int[] changed = Enumerable.Range(0, floats.Length).Where(i => Result.Curves[i].Changed).ToArray();
            AnimationUtility.SetEditorCurves(
                Clip,
                changed.Select(i => floats[i]).ToArray(),
                changed.Select(i => Rebuild(floats[i], Result.Curves[i].Kept)).ToArray());
            for (int i = 0; i < references.Length; i++)
            {
                TrimmedCurve trimmed = Result.Curves[floats.Length + i];
                if (trimmed.Changed)
                {
                    var keys = AnimationUtility.GetObjectReferenceCurve(Clip, references[i]);
                    AnimationUtility.SetObjectReferenceCurve(
                        Clip, references[i], trimmed.Kept.Select(kept => keys[kept.Index]).ToArray());
                }
            }
            EditorUtility.SetDirty(Clip);
        }

        // Unity makes these quaternions from Euler curves. Writing them would cut that tie, and the
        // Euler curves are not what plays, so both are left alone.
        bool IsBakedRotation(EditorCurveBinding binding)
        {
            string[] sources = { "localEulerAngles", "localEulerAnglesBaked" };
            string property = binding.propertyName.Split('.')[0];
            return sources.Contains(property) || (property == "m_LocalRotation" && sources.Any(source =>
            {
                var euler = EditorCurveBinding.FloatCurve(binding.path, binding.type, source + ".x");
                return AnimationUtility.GetEditorCurve(Clip, euler)?.length > 0;
            }));
        }

        Curve ReadFloats(EditorCurveBinding binding)
        {
            AnimationCurve curve = AnimationUtility.GetEditorCurve(Clip, binding) ?? new AnimationCurve();
            return new Curve
            {
                Path = binding.path,
                Attribute = binding.propertyName,
                Kind = binding.isDiscreteCurve ? CurveKind.Integer : CurveKind.Auto,
                PreWrap = WrapOf(curve.preWrapMode),
                PostWrap = WrapOf(curve.postWrapMode),
                Keys = Array.ConvertAll(curve.keys, key => new Key
                {
                    Time = key.time,
                    Value = key.value,
                    InSlope = key.inTangent,
                    OutSlope = key.outTangent,
                    InWeight = key.inWeight,
                    OutWeight = key.outWeight,
                    WeightedMode = (int)key.weightedMode,
                }),
            };
        }

        Curve ReadReferences(EditorCurveBinding binding)
        {
            var frames = AnimationUtility.GetObjectReferenceCurve(Clip, binding) ?? new ObjectReferenceKeyframe[0];
            // A null may be a missing asset, whose identity would be lost if the curve were written
            // back. Giving every key of such a curve an object of its own keeps it as it is.
            bool hasNull = frames.Any(frame => frame.value == null);
            var numbers = new Dictionary<Object, long>();
            var keys = new Key[frames.Length];
            for (int i = 0; i < keys.Length; i++)
            {
                keys[i].Time = frames[i].time;
                keys[i].Object = hasNull || numbers.TryAdd(frames[i].value, i) ? i : numbers[frames[i].value];
            }
            return new Curve
            {
                Path = binding.path,
                Attribute = binding.propertyName,
                Kind = CurveKind.Reference,
                Keys = keys,
            };
        }

        AnimationCurve Rebuild(EditorCurveBinding binding, KeptKey[] kept)
        {
            AnimationCurve curve = AnimationUtility.GetEditorCurve(Clip, binding);
            Keyframe[] keys = curve.keys;
            // Unity sorts keys by time, and one key of the original may have become several.
            curve.keys = Array.ConvertAll(kept, key => WithNumbers(keys[key.Index], key.Key));
            foreach (int i in Enumerable.Range(0, kept.Length).Where(i => kept[i].Refitted))
            {
                AnimationUtility.SetKeyBroken(curve, i, kept[i].Key.InSlope != kept[i].Key.OutSlope);
                AnimationUtility.SetKeyLeftTangentMode(curve, i, AnimationUtility.TangentMode.Free);
                AnimationUtility.SetKeyRightTangentMode(curve, i, AnimationUtility.TangentMode.Free);
            }
            // Those three calls recalculate tangents, so the numbers go in again.
            curve.keys = curve.keys.Zip(kept, (frame, key) => WithNumbers(frame, key.Key)).ToArray();
            return curve;
        }

        static Keyframe WithNumbers(Keyframe frame, Key key)
        {
            frame.time = key.Time;
            frame.value = key.Value;
            frame.inTangent = key.InSlope;
            frame.outTangent = key.OutSlope;
            frame.inWeight = key.InWeight;
            frame.outWeight = key.OutWeight;
            frame.weightedMode = (WeightedMode)key.WeightedMode;
            return frame;
        }

        static Wrap WrapOf(WrapMode mode) =>
            mode == WrapMode.Loop ? Wrap.Loop : mode == WrapMode.PingPong ? Wrap.PingPong : Wrap.Clamp;
    }
}
