using System;

namespace Keytrim
{
    /// <summary>What the window tells of a clip. An imported clip's is stored with its model.</summary>
    [Serializable]
    internal sealed class ClipReport
    {
        public string Name;
        public int KeysBefore, KeysAfter;

        /// <summary>What the error is held to, such as "within 0.9 mm"; or empty.</summary>
        public string Bound;

        public string[] Warnings;
    }
}
