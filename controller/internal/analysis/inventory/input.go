package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/analysis/kustomize"
	"hedgerow.dev/hedgerow/controller/internal/document"
)

// maxSize bounds all the files of one question together.
const maxSize = 256 << 20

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

// origin is how a file came to be read. The later it stands here, the less is asked of the file.
type origin int

const (
	// rendered is the output of a kustomization, and has that file's name.
	rendered origin = iota
	// named is a file that the user named, so it must be what it seems.
	named
	// found is one in a directory, where other programs have files too.
	found
	// unlisted is one below a kustomization that does not use it.
	unlisted
	// aside is one that is hidden, or has a name such as web.yaml.tmpl.
	aside
)

// skipped reports whether a file is read only to say what is left out.
func (o origin) skipped() bool { return o >= unlisted }

type source struct {
	name   string
	origin origin
}

// A file has its text in UTF-8.
type file struct {
	source
	text []byte
	// err is why a skipped one could not be read.
	err error
}

// input collects many files.
type input struct {
	stdin io.Reader
	files []file
	size  int
	seen  PathSet

	// What a walk over the paths has met, in that order.
	manifests, kustomizations []source
	// later holds the steps that wait until the walk has come to their origin.
	later   []step
	walking origin
	// charts and unused name the directories of Helm charts, and the kustomizations, that are left out.
	charts, unused []string
	// absorbed names what would have been read by itself, if no kustomization included it.
	absorbed []string
}

// A step is a path to look at, with the origins that a kustomization and a manifest have there.
type step struct {
	path                        string
	ofKustomization, ofManifest origin
}

// readFiles reads files, directories with all below them, and standard input. A file named twice is read once.
func readFiles(paths []string, stdin io.Reader) (*input, error) {
	in := &input{stdin: stdin, seen: PathSet{}, walking: found}
	err := in.readAll(paths)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		err = fmt.Errorf("%w; give -f a file or a directory that you can read, or - for standard input", err)
	}
	return in, err
}

func (in *input) readAll(paths []string) error {
	// What is named is claimed first, so that it is not taken for something found below another path.
	var dirs []string
	for _, path := range paths {
		if kustomize.IsFile(path) {
			if _, err := os.Stat(path); err != nil {
				return err
			}
			path = filepath.Dir(path)
		}
		if first, err := in.seen.Add(path); err != nil {
			return err
		} else if first && path != Stdin && isDir(path) {
			dirs = append(dirs, path)
		} else if first {
			in.manifests = append(in.manifests, source{path, named})
		}
	}
	for _, dir := range dirs {
		if err := in.walk(step{dir, named, found}); err != nil {
			return err
		}
	}
	// Links may lead to one file in several ways, and the one that asks the most of it must come first.
	for in.walking = unlisted; in.walking <= aside; in.walking++ {
		steps := in.later
		in.later = nil
		for _, next := range steps {
			if err := in.visit(next); err != nil {
				return err
			}
		}
	}
	loader := kustomize.NewLoader(in.read)
	if err := in.render(loader); err != nil {
		return err
	}
	return in.readManifests(loader)
}

// readManifests adds the files that are no part of a kustomization.
func (in *input) readManifests(loader *kustomize.Loader) error {
	for _, manifest := range in.manifests {
		skipped := manifest.origin.skipped()
		if loader.Uses(manifest.name) {
			if !skipped {
				in.absorbed = append(in.absorbed, manifest.name)
			}
			continue
		}
		inUnused := func(dir string) bool { return strings.HasPrefix(manifest.name, dir+string(filepath.Separator)) }
		if skipped && slices.ContainsFunc(in.unused, inUnused) {
			continue
		}
		text, err := in.read(manifest.name)
		if err != nil && !skipped {
			return err
		}
		if manifest.name == Stdin {
			manifest.name = stdinName
		}
		in.files = append(in.files, file{manifest, document.UTF8(text), err})
	}
	return nil
}

// walk lists what is in and below a directory.
func (in *input) walk(dir step) error {
	entries, err := os.ReadDir(dir.path)
	if err != nil && dir.ofManifest.skipped() {
		in.files = append(in.files, file{source: source{dir.path, dir.ofManifest}, err: err})
	} else if err != nil {
		return err
	}
	below := step{ofKustomization: max(found, dir.ofKustomization), ofManifest: dir.ofManifest}
	switch {
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return kustomize.IsFile(e.Name()) && !e.IsDir() }):
		in.kustomizations = append(in.kustomizations, source{dir.path, dir.ofKustomization})
		if below.ofManifest = max(unlisted, dir.ofManifest); dir.ofKustomization == named {
			below.ofKustomization = unlisted // The answer is to be that for kubectl kustomize's output.
		}
	case !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "Chart.yaml" }):
	case dir.ofKustomization == named:
		return fmt.Errorf("%s is a Helm chart; render it with helm template, and give -f the output", dir.path)
	default:
		in.charts = append(in.charts, dir.path)
		return nil
	}
	for _, entry := range entries {
		name, next := entry.Name(), below
		next.path = filepath.Join(dir.path, name)
		readable := isManifest(name) || isDir(next.path)
		if name == ".git" || kustomize.IsFile(name) && !entry.IsDir() || !readable && !isTemplate(name) {
			continue
		}
		if !readable || strings.HasPrefix(name, ".") {
			next.ofKustomization, next.ofManifest = aside, aside
		}
		if err := in.visit(next); err != nil {
			return err
		}
	}
	return nil
}

func (in *input) visit(next step) error {
	if next.ofManifest > in.walking {
		in.later = append(in.later, next)
		return nil
	}
	if first, err := in.seen.Add(next.path); !first {
		return err
	}
	if isDir(next.path) {
		return in.walk(next)
	}
	in.manifests = append(in.manifests, source{next.path, next.ofManifest})
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// isTemplate reports whether a file has the name of one that manifests are made from, such as web.yaml.j2.
func isTemplate(name string) bool {
	return filepath.Ext(name) == ".jsonnet" || isManifest(strings.TrimSuffix(name, filepath.Ext(name)))
}

// render adds the output of the kustomizations that no other includes.
func (in *input) render(loader *kustomize.Loader) error {
	loaded := make([]*kustomize.Kustomization, len(in.kustomizations))
	for i, dir := range in.kustomizations {
		if dir.origin.skipped() || dir.origin == found && loader.IsComponent(dir.name) {
			continue
		}
		var err error
		if loaded[i], err = loader.Load(dir.name); err != nil {
			return err
		}
	}
	for i, k := range loaded {
		switch dir := in.kustomizations[i]; {
		case loader.Includes(dir.name):
			if dir.origin == named {
				in.absorbed = append(in.absorbed, dir.name)
			}
		case k == nil:
			in.unused = append(in.unused, dir.name)
		default:
			text, err := loader.Render(k)
			if err := cmp.Or(err, in.count(k.File, text)); err != nil {
				return err
			}
			in.files = append(in.files, file{source: source{k.File, rendered}, text: text})
		}
	}
	return nil
}

func (in *input) read(path string) ([]byte, error) {
	from := in.stdin
	if path == Stdin {
		path = stdinName
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	}
	text, err := io.ReadAll(io.LimitReader(from, int64(maxSize-in.size)+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if err := in.count(path, text); err != nil {
		return nil, err
	}
	return text, nil
}

func (in *input) count(name string, text []byte) error {
	if in.size += len(text); in.size > maxSize {
		return fmt.Errorf("with %s the files are larger than %d MiB; give only the namespaces in question", name, maxSize>>20)
	}
	return nil
}
