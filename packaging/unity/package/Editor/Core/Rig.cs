using System.Collections.Generic;

namespace Keytrim
{
    /// <summary>Nodes in their rest pose, as the library takes them, and the one each curve moves.</summary>
    internal sealed class Rig
    {
        public const uint NoNode = uint.MaxValue;

        public readonly List<string> Names = new List<string>();
        public readonly List<uint> Parents = new List<uint>();

        /// <summary>Three numbers a node, and four for a rotation.</summary>
        public readonly List<float> Translations = new List<float>(), Rotations = new List<float>(), Scales = new List<float>();

        /// <summary>Three numbers a point, in the space of its node.</summary>
        public readonly List<float> Points = new List<float>();

        public readonly List<uint> PointNodes = new List<uint>();

        /// <summary>For each curve of the clip; NoNode if it moves none.</summary>
        public uint[] CurveNodes;
    }
}
