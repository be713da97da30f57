using System.Linq;

namespace Keytrim
{
    /// <summary>What trimming would make of a clip's curves, in their order.</summary>
    internal sealed class TrimmedClip
    {
        public TrimmedCurve[] Curves;
        public string[] Warnings;

        /// <summary>The note of what this trim and earlier ones have spent; null if nothing.</summary>
        public string Spent;

        /// <summary>Metres that a joint moved at most; null if there was no rig to measure on.</summary>
        public double? WorldError;

        public int KeysBefore => Curves.Sum(curve => curve.Original.Keys.Length);
        public int KeysAfter => Curves.Sum(curve => curve.Kept.Length);
        public bool Changed => Curves.Any(curve => curve.Changed);
    }
}
