using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Keytrim
{
    /// <summary>Keeps arrays and text at fixed addresses until it is disposed.</summary>
    internal sealed class Pins : IDisposable
    {
        readonly List<GCHandle> handles = new List<GCHandle>();

        public IntPtr Array<T>(T[] items) where T : struct
        {
            var handle = GCHandle.Alloc(items, GCHandleType.Pinned);
            handles.Add(handle);
            return handle.AddrOfPinnedObject();
        }

        /// <summary>UTF-8 with a terminator, whatever the system's code page.</summary>
        public IntPtr Text(string text) =>
            text == null ? IntPtr.Zero : Array(Encoding.UTF8.GetBytes(text + '\0'));

        public void Dispose()
        {
            handles.ForEach(handle => handle.Free());
            handles.Clear();
        }
    }
}
