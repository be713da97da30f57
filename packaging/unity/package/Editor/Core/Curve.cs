using System.Linq;
using System.Runtime.InteropServices;

namespace Keytrim
{
    // These two have the values of keytrim_curve_kind and keytrim_wrap.
    internal enum CurveKind { Auto = 0, Integer = 7, Reference = 8 }

    internal enum Wrap { Clamp = 0, Loop = 1, PingPong = 2 }

    /// <summary>A key of either kind of curve. The library reads arrays of it in place.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal struct Key
    {
        public float Time, Value, InSlope, OutSlope, InWeight, OutWeight;

        /// <summary>Bit 0 enables InWeight, and bit 1 OutWeight.</summary>
        public int WeightedMode;

        /// <summary>In a reference curve: a number that is equal for the same object.</summary>
        public long Object;
    }

    internal sealed class Curve
    {
        public string Path, Attribute;
        public CurveKind Kind;
        public Wrap PreWrap, PostWrap;
        public Key[] Keys;

        public string Name => string.IsNullOrEmpty(Path) ? Attribute : $"{Path} : {Attribute}";
    }

    internal struct KeptKey
    {
        /// <summary>The key of the original curve that it comes from.</summary>
        public int Index;

        /// <summary>Whether it needs free tangents, which the editor leaves alone.</summary>
        public bool Refitted;

        public Key Key;
    }

    internal sealed class TrimmedCurve
    {
        public Curve Original;
        public KeptKey[] Kept;

        public bool Changed => Kept.Length != Original.Keys.Length || Kept.Any(key => key.Refitted);
    }
}
