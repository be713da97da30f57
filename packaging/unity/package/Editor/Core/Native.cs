using System;
using System.Runtime.InteropServices;

namespace Keytrim
{
    /// <summary>
    /// The part of keytrim.h that trims curves, under its own names. Structs that the library hands
    /// out may stop short. A test holds their layout to the header. A C bool is a byte.
    /// </summary>
    internal static class Native
    {
        const string Library = "keytrim";

        public enum Unit { Metres = 0, Share = 1, Degrees = 2 }

        [StructLayout(LayoutKind.Sequential)]
        public struct Error
        {
            public int status;
            [MarshalAs(UnmanagedType.ByValArray, SizeConst = 1020)]
            public byte[] message;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct CurveRule
        {
            public IntPtr what;
            public double max_error;
            public Unit unit;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Allocator
        {
            public IntPtr allocate, release, user;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Options
        {
            public UIntPtr struct_size;
            public uint initialized, threads;
            public Allocator allocator;
            public IntPtr progress, user;
            public byte detail, skip_gzip, allow_unmatched, name_flags;
            public double max_error, max_error_share;
            public ulong max_size, max_gzip;
            public double planted;
            public IntPtr joint_rules, joint_rule_count, clip_rules, clip_rule_count, curve_rules;
            public UIntPtr curve_rule_count;
            public IntPtr spent;
            public double shell, shell_share;
            public IntPtr rig_data, rig_size, rig_name, original_data, original_size;
            public IntPtr clip_globs, clip_glob_count, time_rules, time_rule_count;
            public byte keep_values;
            public IntPtr drop_globs, drop_glob_count, keep_globs, keep_glob_count;
            public IntPtr added_files, added_file_count, split_clips;
            public uint players, minimize, constants, pack, meshopt_version;
            public byte meshopt, quantize, dedup;
            public IntPtr load_buffer, name_buffer, input_folder, name_image, project, guid;
            public double flat_slope;
            public byte find_rigs, keep_last_keys, drop_editor_curves;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Curve
        {
            public UIntPtr struct_size;
            public IntPtr path, attribute;
            public CurveKind kind;
            public Wrap pre_wrap, post_wrap;
            public uint width;
            public UIntPtr key_count, stride;
            public IntPtr times, values, in_slopes, out_slopes, in_weights, out_weights;
            public IntPtr weighted_modes, objects;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct CurveClip
        {
            public UIntPtr struct_size;
            public IntPtr name, curves;
            public UIntPtr curve_count;
            public double sample_rate;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct TrimmedCurve
        {
            public UIntPtr key_count;
            public IntPtr indices, refitted;
            public IntPtr times, values, in_slopes, out_slopes, in_weights, out_weights;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Rig
        {
            public UIntPtr struct_size, node_count;
            public IntPtr names, parents;
            public UIntPtr parent_stride;
            public IntPtr translations;
            public UIntPtr translation_stride;
            public IntPtr rotations;
            public UIntPtr rotation_stride;
            public IntPtr scales;
            public UIntPtr scale_stride, point_count;
            public IntPtr points;
            public UIntPtr point_stride;
            public IntPtr point_nodes;
            public UIntPtr point_node_stride;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Summary
        {
            public int format;
            public byte comparison, changed, lossy, measured, within_tolerance;
            public IntPtr before, after;
            public double size, tolerance, world;
        }

        [DllImport(Library)]
        public static extern void keytrim_options_init(out Options options, UIntPtr struct_size);

        [DllImport(Library)]
        public static extern int keytrim_trim_curves(
            ref CurveClip clip, ref Options options, out IntPtr result, out Error error);

        [DllImport(Library)]
        public static extern int keytrim_trim_rig_curves(
            ref Rig rig, ref CurveClip clip, uint[] curve_nodes, ref Options options, out IntPtr result, out Error error);

        [DllImport(Library)]
        public static extern IntPtr keytrim_result_summary(IntPtr result);

        [DllImport(Library)]
        public static extern IntPtr keytrim_result_spent(IntPtr result);

        [DllImport(Library)]
        public static extern IntPtr keytrim_result_curve(IntPtr result, UIntPtr index);

        [DllImport(Library)]
        public static extern IntPtr keytrim_result_warning(IntPtr result, UIntPtr index);

        [DllImport(Library)]
        public static extern void keytrim_result_free(IntPtr result);

        public static UIntPtr SizeOf<T>() => (UIntPtr)Marshal.SizeOf<T>();
    }
}
