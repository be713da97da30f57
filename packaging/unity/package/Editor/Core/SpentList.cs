using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;

namespace Keytrim
{
    /// <summary>
    /// The project's .keytrim-spent, which the command line keeps too: see docs/undo.md. Paths start
    /// from the working folder, which in Unity is the project's.
    /// </summary>
    internal sealed class SpentList
    {
        const string FileName = ".keytrim-spent", Heading = "keytrim spent 1";

        readonly Dictionary<string, string> notes = new Dictionary<string, string>();
        readonly HashSet<string> folders = new HashSet<string>();
        readonly List<string> added = new List<string>();

        public static bool Exists => File.Exists(FileName);

        public static string Digest(byte[] bytes)
        {
            using (var sha = SHA256.Create())
            {
                return string.Concat(sha.ComputeHash(bytes).Select(part => part.ToString("x2")));
            }
        }

        /// <summary>Without a byte order mark and carriage returns, which checkouts change.</summary>
        public static string DigestOfFile(string path)
        {
            byte[] bytes = File.ReadAllBytes(path);
            int mark = bytes.Take(3).SequenceEqual(new byte[] { 0xef, 0xbb, 0xbf }) ? 3 : 0;
            return Digest(bytes.Skip(mark).Where(part => part != '\r').ToArray());
        }

        /// <summary>The note for a digest, from the lists above `path`; or null.</summary>
        public string Find(string path, string digest)
        {
            for (string folder = Path.GetDirectoryName(Path.GetFullPath(path));
                folder != null && folders.Add(folder);
                folder = Path.GetDirectoryName(folder))
            {
                foreach (string[] parts in Lines(Path.Combine(folder, FileName)).Select(line => line.Split(new[] { ' ' }, 3)))
                {
                    if (parts.Length == 3)
                    {
                        notes[parts[1]] = parts[2];
                    }
                }
            }
            return notes.GetValueOrDefault(digest);
        }

        public void Add(string path, string digest, string note) =>
            added.Add($"{string.Join("/", path.Split('/').Select(Uri.EscapeDataString))} {digest} {note}");

        public void Save()
        {
            string[] old = Lines(FileName);
            if (added.Except(old).Any())
            {
                IEnumerable<string> lines = old.Union(added).OrderBy(line => line, StringComparer.Ordinal).Prepend(Heading);
                File.WriteAllText(FileName, string.Join("\n", lines) + "\n");
            }
        }

        static string[] Lines(string list) =>
            File.Exists(list) ? File.ReadAllLines(list).Where(line => line != "" && line != Heading).ToArray() : new string[0];
    }
}
