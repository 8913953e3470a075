package edit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile makes text the config in a file, which need not exist. In manifests it replaces only the config in the
// ConfigMap, and it refuses another program's settings. If it fails, or has nothing to change, the file is untouched.
func WriteFile(path, text string) error {
	if err := writeFile(path, text); err != nil {
		return fmt.Errorf("cannot write the config to %s: %w", path, err)
	}
	return nil
}

func writeFile(path, text string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return replaceFile(path, text, nil)
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("%w; name a file, or a link to one that exists", err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	old, err := readWritable(path, info.Mode())
	if err != nil {
		return err
	}
	if text, err = withConfig(old, text); err != nil || text == string(old) {
		return err
	}
	return replaceFile(path, text, info)
}

// readWritable reads a file that the user may write. A rename would replace any other just as well.
func readWritable(path string, mode fs.FileMode) ([]byte, error) {
	switch {
	case mode.IsDir():
		return nil, errors.New("it is a directory; name a file")
	case !mode.IsRegular():
		return nil, errors.New("it is not a regular file; name one that is")
	case mode&0o222 == 0:
		return nil, errors.New("it is read-only; make it writable, or name another file")
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file that you can read and write", err)
	}
	defer file.Close()
	return io.ReadAll(file)
}

// replaceFile renames a complete new file to path. It has the mode of the old one, if there is one.
func replaceFile(path, text string, old fs.FileInfo) error {
	temporary := filepath.Join(filepath.Dir(path), ".hedgerow-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("no file can be created beside it (%w); name one in a directory that you can write",
			errors.Unwrap(err))
	}
	defer os.Remove(temporary)
	if old != nil {
		err = file.Chmod(old.Mode())
	}
	if err == nil {
		_, err = file.WriteString(text)
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
