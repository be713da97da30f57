using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Keytrim
{
    internal sealed class TrimException : Exception
    {
        public TrimException(string message) : base(message) { }
    }

    /// <summary>Calls the library. Nothing in this folder depends on Unity.</summary>
    internal static class Trimmer
    {
        const float Unweighted = 1f / 3;

        /// <summary>Trims all the curves of one clip, and changes none of them.</summary>
        /// <param name="rig">What the world tolerance is measured on, or null.</param>
        /// <param name="worldOnly">Positions and rotations take the world tolerance or none.</param>
        /// <param name="spent">The Spent of the trim that made these curves, or null.</param>
        /// <exception cref="TrimException">The library refused the curves or settings.</exception>
        public static TrimmedClip Trim(IList<Curve> curves, double sampleRate, Settings settings, Rig rig, bool worldOnly, string spent)
        {
            IntPtr result = Call(curves, sampleRate, settings, rig, worldOnly, spent);
            try
            {
                var summary = Marshal.PtrToStructure<Native.Summary>(Native.keytrim_result_summary(result));
                return new TrimmedClip
                {
                    Curves = curves.Select((curve, i) => ReadCurve(result, i, curve)).ToArray(),
                    Warnings = ReadWarnings(result).ToArray(),
                    Spent = Marshal.PtrToStringUTF8(Native.keytrim_result_spent(result)),
                    WorldError = summary.measured != 0 ? summary.world : (double?)null,
                };
            }
            finally
            {
                Native.keytrim_result_free(result);
            }
        }

        static IntPtr Call(IList<Curve> curves, double sampleRate, Settings settings, Rig rig, bool worldOnly, string spent)
        {
            using (var pins = new Pins())
            {
                var clip = new Native.CurveClip
                {
                    struct_size = Native.SizeOf<Native.CurveClip>(),
                    curves = pins.Array(curves.Select(curve => Describe(curve, pins)).ToArray()),
                    curve_count = (UIntPtr)curves.Count,
                    sample_rate = sampleRate,
                };
                Native.Options options = Describe(settings, worldOnly, pins);
                options.spent = pins.Text(spent);
                IntPtr result;
                Native.Error error;
                int status;
                if (rig == null)
                {
                    status = Native.keytrim_trim_curves(ref clip, ref options, out result, out error);
                }
                else
                {
                    Native.Rig nodes = Describe(rig, pins);
                    options.max_error = settings.WorldMillimetres / 1000;
                    status = Native.keytrim_trim_rig_curves(
                        ref nodes, ref clip, rig.CurveNodes, ref options, out result, out error);
                }
                if (status != 0)
                {
                    throw new TrimException(Marshal.PtrToStringUTF8(pins.Array(error.message)));
                }
                return result;
            }
        }

        static Native.Rig Describe(Rig rig, Pins pins) => new Native.Rig
        {
            struct_size = Native.SizeOf<Native.Rig>(),
            node_count = (UIntPtr)rig.Names.Count,
            names = pins.Array(rig.Names.Select(pins.Text).ToArray()),
            parents = pins.Array(rig.Parents.ToArray()),
            translations = pins.Array(rig.Translations.ToArray()),
            rotations = pins.Array(rig.Rotations.ToArray()),
            scales = pins.Array(rig.Scales.ToArray()),
            point_count = (UIntPtr)rig.PointNodes.Count,
            points = pins.Array(rig.Points.ToArray()),
            point_nodes = pins.Array(rig.PointNodes.ToArray()),
        };

        static Native.Options Describe(Settings settings, bool worldOnly, Pins pins)
        {
            Native.keytrim_options_init(out var options, Native.SizeOf<Native.Options>());
            options.keep_last_keys = Convert.ToByte(settings.KeepLastKeys);
            if (!settings.UseTolerance)
            {
                return options;
            }
            // The last match wins, and many clips have no positions or no rotations.
            Native.CurveRule[] rules =
            {
                Rule(IntPtr.Zero, settings.OtherPercent / 100, Native.Unit.Share),
                Rule(pins.Text("position"), worldOnly ? 0 : settings.PositionMillimetres / 1000, Native.Unit.Metres),
                Rule(pins.Text("rotation"), worldOnly ? 0 : settings.RotationDegrees, Native.Unit.Degrees),
                Rule(pins.Text("muscle"), settings.RotationDegrees, Native.Unit.Degrees),
            };
            options.curve_rules = pins.Array(rules);
            options.curve_rule_count = (UIntPtr)rules.Length;
            options.allow_unmatched = 1;
            options.keep_values = Convert.ToByte(settings.KeepValues);
            return options;
        }

        static Native.CurveRule Rule(IntPtr what, double bound, Native.Unit unit) =>
            new Native.CurveRule { what = what, max_error = bound, unit = unit };

        static Native.Curve Describe(Curve curve, Pins pins)
        {
            IntPtr keys = pins.Array(curve.Keys);
            Func<string, IntPtr> field = name => keys + (int)Marshal.OffsetOf<Key>(name);
            var native = new Native.Curve
            {
                struct_size = Native.SizeOf<Native.Curve>(),
                path = pins.Text(curve.Path),
                attribute = pins.Text(curve.Attribute),
                kind = curve.Kind,
                pre_wrap = curve.PreWrap,
                post_wrap = curve.PostWrap,
                key_count = (UIntPtr)curve.Keys.Length,
                stride = Native.SizeOf<Key>(),
                times = field(nameof(Key.Time)),
            };
            if (curve.Kind == CurveKind.Reference)
            {
                native.objects = field(nameof(Key.Object));
                return native;
            }
            native.values = field(nameof(Key.Value));
            native.in_slopes = field(nameof(Key.InSlope));
            native.out_slopes = field(nameof(Key.OutSlope));
            native.in_weights = field(nameof(Key.InWeight));
            native.out_weights = field(nameof(Key.OutWeight));
            native.weighted_modes = field(nameof(Key.WeightedMode));
            return native;
        }

        static TrimmedCurve ReadCurve(IntPtr result, int index, Curve original)
        {
            var native = Marshal.PtrToStructure<Native.TrimmedCurve>(
                Native.keytrim_result_curve(result, (UIntPtr)index));
            var kept = new KeptKey[(int)native.key_count];
            for (int i = 0; i < kept.Length; i++)
            {
                kept[i].Index = Marshal.ReadInt32(native.indices, i * sizeof(int));
                kept[i].Refitted = Marshal.ReadByte(native.refitted, i) != 0;
                kept[i].Key = kept[i].Refitted ? ReadKey(native, i) : original.Keys[kept[i].Index];
            }
            return new TrimmedCurve { Original = original, Kept = kept };
        }

        static Key ReadKey(Native.TrimmedCurve curve, int index)
        {
            bool weighted = curve.in_weights != IntPtr.Zero;
            var key = new Key
            {
                Time = ReadFloat(curve.times, index),
                Value = ReadFloat(curve.values, index),
                InSlope = ReadFloat(curve.in_slopes, index),
                OutSlope = ReadFloat(curve.out_slopes, index),
                InWeight = weighted ? ReadFloat(curve.in_weights, index) : Unweighted,
                OutWeight = weighted ? ReadFloat(curve.out_weights, index) : Unweighted,
            };
            key.WeightedMode = (key.InWeight == Unweighted ? 0 : 1) | (key.OutWeight == Unweighted ? 0 : 2);
            return key;
        }

        static float ReadFloat(IntPtr floats, int index) =>
            BitConverter.Int32BitsToSingle(Marshal.ReadInt32(floats, index * sizeof(float)));

        static IEnumerable<string> ReadWarnings(IntPtr result)
        {
            IntPtr text;
            for (uint i = 0; (text = Native.keytrim_result_warning(result, (UIntPtr)i)) != IntPtr.Zero; i++)
            {
                yield return Marshal.PtrToStringUTF8(text);
            }
        }
    }
}
