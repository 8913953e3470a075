package inventory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

// MaxSize bounds all the files of one question together.
const MaxSize = 256 << 20

// Stdin is the path that means standard input.
const Stdin = "-"

const stdinName = "<stdin>"

// PathSet holds files and directories by where their names lead, so that none is read twice and a loop of links ends.
type PathSet map[string]bool

// Add reports whether a path is new to the set.
func (s PathSet) Add(path string) (bool, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path // A shell's <(command) is a link that leads to no name. A missing file fails when it is opened.
	}
	if resolved, err = filepath.Abs(resolved); err != nil || s[resolved] {
		return false, err
	}
	s[resolved] = true
	return true, nil
}

// A file has its text in UTF-8.
type file struct {
	name string
	text []byte
}

// input collects many files.
type input struct {
	files []file
	size  int
	seen  PathSet
}

// readFiles reads files, directories with all below them, and standard input. A file named twice is read once.
func readFiles(paths []string, stdin io.Reader) ([]file, error) {
	in := &input{seen: PathSet{}}
	for _, path := range paths {
		var err error
		if path == Stdin {
			err = in.read(stdinName, stdin)
		} else {
			err = in.readPath(path)
		}
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, fmt.Errorf("%w; give -f a file or a directory that you can read, or - for standard input", err)
		}
		if err != nil {
			return nil, err
		}
	}
	return in.files, nil
}

func (in *input) readPath(path string) error {
	if first, err := in.seen.Add(path); !first {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return errors.Join(err, in.read(path, file))
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if below := filepath.Join(path, entry.Name()); worthReading(below) {
			if err := in.readPath(below); err != nil {
				return err
			}
		}
	}
	return nil
}

// worthReading picks, in a directory, the manifests and the directories that are not hidden.
func worthReading(path string) bool {
	if strings.HasPrefix(filepath.Base(path), ".") {
		return false
	}
	if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (in *input) read(name string, from io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(from, int64(MaxSize-in.size)+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	if in.size += len(text); in.size > MaxSize {
		return fmt.Errorf("with %s the files are larger than %d MiB; give only the namespaces in question", name, MaxSize>>20)
	}
	in.files = append(in.files, file{name, document.UTF8(text)})
	return nil
}
