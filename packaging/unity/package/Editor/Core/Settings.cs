using System;

namespace Keytrim
{
    /// <summary>What the window offers. A tolerance of 0 keeps its curves lossless.</summary>
    [Serializable]
    internal sealed class Settings
    {
        public bool UseTolerance;

        /// <summary>With a rig, this takes the place of the next two, but not for humanoid clips.</summary>
        public double WorldMillimetres = 1;

        public double PositionMillimetres = 0.5;

        /// <summary>For muscles too.</summary>
        public double RotationDegrees = 0.25;

        /// <summary>For all other curves, in percent of each one's range.</summary>
        public double OtherPercent = 0.5;

        public bool KeepValues;
        public bool KeepLastKeys;
    }
}
