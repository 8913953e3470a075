// Package kustomize renders kustomizations as `kubectl kustomize` does, from local files only.
//
// The library fetches a URL or runs git wherever it is given one in place of a path, and has no option against that. So
// a Loader first follows every reference itself, and the library then sees only the files that were checked.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

// IsFile reports whether a path has one of the names of a kustomization file.
func IsFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Kustomization is one that can be rendered without the network, and within the limits.
type Kustomization struct {
	// File is the kustomization file, by the path that first led to it.
	File string

	// dir is absolute, and has no links.
	dir     filesys.ConfirmedDir
	spec    types.Kustomization
	cost    cost
	loading bool
}

// Loader reads kustomizations, and all that they refer to. After an error it is of no further use.
type Loader struct {
	read func(path string) ([]byte, error)
	// The keys are absolute paths with no links.
	byFile   map[string]*Kustomization
	texts    map[string][]byte
	included map[filesys.ConfirmedDir]bool
}

// NewLoader returns a Loader that gets each file from read.
func NewLoader(read func(path string) ([]byte, error)) *Loader {
	return &Loader{
		read: read, byFile: map[string]*Kustomization{}, texts: map[string][]byte{},
		included: map[filesys.ConfirmedDir]bool{},
	}
}

// Uses reports whether a file is, or is referred to by, a kustomization that was loaded.
func (l *Loader) Uses(path string) bool {
	if len(l.texts) == 0 {
		return false
	}
	dir, name, err := filesys.MakeFsOnDisk().CleanedAbs(path)
	_, used := l.texts[dir.Join(name)]
	return err == nil && used
}

// Includes reports whether a directory is a part of a kustomization that was loaded.
func (l *Loader) Includes(path string) bool {
	dir, err := filesys.ConfirmDir(filesys.MakeFsOnDisk(), path)
	return err == nil && l.included[dir]
}

// IsComponent reports whether a directory's kustomization is written to be a part of another. It follows no entry.
func (l *Loader) IsComponent(path string) bool {
	k, _, err := l.open(path)
	return err == nil && k.spec.Kind == types.ComponentKind
}

// Load reads the kustomization of a directory, once however often it is asked for.
func (l *Loader) Load(path string) (*Kustomization, error) {
	k, resolved, err := l.open(path)
	switch {
	case err != nil:
		return nil, err
	case k.loading:
		return nil, fmt.Errorf("%s includes itself; remove an entry of the cycle", k.File)
	case l.byFile[resolved] != nil:
		return k, nil
	}
	l.byFile[resolved], k.loading = k, true
	err = l.load(k)
	if _, located := errors.AsType[*fault](err); err != nil && !located {
		err = &fault{k.File, err}
	}
	k.loading = false
	return k, err
}

// open gives the kustomization of a directory if it is known, or else parses its file.
func (l *Loader) open(path string) (k *Kustomization, resolved string, err error) {
	dir, err := filesys.ConfirmDir(filesys.MakeFsOnDisk(), path)
	if err != nil {
		return nil, "", err
	}
	names := slices.DeleteFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		info, err := os.Stat(dir.Join(name))
		return err != nil || info.IsDir()
	})
	if len(names) != 1 {
		return nil, "", fmt.Errorf("%s has %d kustomization files; give it exactly one", path, len(names))
	}
	k = &Kustomization{File: filepath.Join(path, names[0]), dir: dir}
	if resolved, err = l.file(k, names[0]); err != nil {
		return nil, "", &fault{k.File, err}
	}
	if known := l.byFile[resolved]; known != nil {
		return known, resolved, nil
	}
	text := []byte(document.Normalize(l.texts[resolved]))
	if _, err := k.cost.measure(text); err != nil {
		return nil, "", &fault{k.File, err}
	}
	if err := k.spec.Unmarshal(text); err != nil {
		return nil, "", failed(k, err)
	}
	k.spec.FixKustomization()
	return k, resolved, nil
}

// fault is an error, with the innermost kustomization that has it.
type fault struct {
	file string
	err  error
}

func (f *fault) Error() string { return f.file + ": " + f.err.Error() }

// load follows every entry.
func (l *Loader) load(k *Kustomization) (err error) {
	if len(k.spec.HelmCharts) > 0 {
		return notRun("helmCharts needs Helm")
	}
	for _, entry := range slices.Concat(k.spec.Resources, k.spec.Components) {
		part, err := l.directory(k, entry)
		objects := 0
		if part != nil {
			k.cost.include(part.cost)
		} else if err == nil {
			_, objects, err = l.yamlFile(k, entry)
		}
		k.cost.objects += objects
		if err := cmp.Or(err, k.cost.check()); err != nil {
			return err
		}
	}
	k.cost.objects += len(k.spec.ConfigMapGenerator) + len(k.spec.SecretGenerator)
	if err := l.follow(k, referencesOf(&k.spec)); err != nil {
		return err
	}
	for _, entries := range []*[]string{&k.spec.Generators, &k.spec.Transformers, &k.spec.Validators} {
		if *entries, err = l.inlinePlugins(k, *entries); err != nil {
			return err
		}
	}
	k.cost.settle(k.spec.Kind == types.ComponentKind)
	return k.cost.check()
}

func notRun(cause string) error {
	return fmt.Errorf("%s, which hedgerow does not use; render the kustomization yourself, and give -f the output", cause)
}

// checkLocal refuses whatever the library could take for a URL or a git repository.
func checkLocal(entry string) error {
	const remote = `^(git::|https?:|(ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@(?s:.*)[/:])`
	if regexp.MustCompile(remote).MatchString(strings.ToLower(entry)) {
		return notRun(fmt.Sprintf("%q needs the network or git", document.Printable(entry)))
	}
	return nil
}

// directory loads the kustomization that an entry names. It gives nil if the entry is no directory.
func (l *Loader) directory(k *Kustomization, entry string) (*Kustomization, error) {
	if err := checkLocal(entry); err != nil {
		return nil, err
	}
	info, err := os.Stat(k.dir.Join(entry))
	if err != nil || !info.IsDir() || filepath.IsAbs(entry) {
		return nil, nil //nolint:nilerr // Reading it as a file says what is wrong.
	}
	// The shorter name is for messages. It leads elsewhere if ".." follows a link.
	path := filepath.Join(filepath.Dir(k.File), entry)
	if short, err := os.Stat(path); err != nil || !os.SameFile(info, short) {
		path = k.dir.Join(entry)
	}
	part, err := l.Load(path)
	if err != nil {
		return nil, err
	}
	l.included[part.dir] = true
	return part, nil
}

// file reads a file that an entry names, and gives the path by which the library will ask for it.
func (l *Loader) file(k *Kustomization, entry string) (path string, err error) {
	if err := checkLocal(entry); err != nil {
		return "", err
	}
	if path = entry; !filepath.IsAbs(entry) {
		path = k.dir.Join(entry)
	}
	name := document.Printable(entry)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("there is no file %q; correct the entry, or add the file", name)
	}
	dir, base, err := filesys.MakeFsOnDisk().CleanedAbs(path)
	if err != nil {
		return "", err
	}
	if !dir.HasPrefix(k.dir) {
		return "", fmt.Errorf("%q is outside the kustomization's directory, which kubectl refuses too; move it, or "+
			"give -f the output of kustomize", name)
	}
	path = dir.Join(base)
	if _, read := l.texts[path]; !read {
		l.texts[path], err = l.read(path)
	}
	k.cost.bytes += len(l.texts[path])
	return path, cmp.Or(err, k.cost.check())
}

// yamlFile is file, for one that the library will parse. It counts the objects or patches in it.
func (l *Loader) yamlFile(k *Kustomization, entry string) (text []byte, objects int, err error) {
	path, err := l.file(k, entry)
	if err != nil {
		return nil, 0, err
	}
	l.texts[path] = []byte(document.Normalize(l.texts[path]))
	if objects, err = k.cost.measure(l.texts[path]); err != nil {
		return nil, 0, fmt.Errorf("%s: %w", document.Printable(entry), err)
	}
	return l.texts[path], objects, nil
}
