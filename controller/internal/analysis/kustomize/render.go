package kustomize

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

// maxMemory is for what no cost foresees, such as patches that each copy an object into itself.
const maxMemory = 512 << 20

// library is held during a run, because the library keeps the run's OpenAPI schema in a global, and logs to another.
var library sync.Mutex

// Render gives a kustomization's objects as JSON, one to a line. The library prints its warnings to os.Stderr and
// to the standard logger.
func (l *Loader) Render(k *Kustomization) ([]byte, error) {
	objects, err := l.run(k)
	if err != nil {
		return nil, err
	}
	var text []byte
	for _, obj := range objects.Resources() {
		line, err := obj.MarshalJSON()
		if err != nil {
			return nil, failed(k, fmt.Sprintf("%s %s has a key that is not text, such as a port without quotes, or a "+
				"value that JSON lacks", obj.GetKind(), obj.GetName()))
		}
		text = append(append(text, line...), '\n')
	}
	return text, nil
}

func failed(k *Kustomization, cause any) error {
	// The library wraps the cause in a long phrase for each level.
	const levels = `(?s)^.*recursed accumulation of path '[^']*': `
	words := strings.Fields(regexp.MustCompile(levels).ReplaceAllString(fmt.Sprint(cause), ""))
	text := document.Printable(strings.Join(words, " "))
	return &fault{k.File, fmt.Errorf("%s; correct it, so that kubectl kustomize can render it", text)}
}

// run gives up on a run that takes too much memory. The library cannot be stopped, so the process should then end.
func (l *Loader) run(k *Kustomization) (resmap.ResMap, error) {
	var objects resmap.ResMap
	done := make(chan error, 1)
	library.Lock()
	limit := memoryInUse() + maxMemory
	go func() {
		defer library.Unlock()
		var err error
		objects, err = l.build(k)
		done <- err
	}()
	for ticks := time.Tick(20 * time.Millisecond); ; {
		select {
		case err := <-done:
			return objects, err
		case <-ticks:
			if memoryInUse() > limit {
				return nil, &fault{k.File, fmt.Errorf("rendering it takes more than %d MiB of memory; look for a patch or a "+
					"replacement that copies a field into itself, or give -f its parts", maxMemory>>20)}
			}
		}
	}
}

// build calls the library, and gives an error where that would end the process.
func (l *Loader) build(k *Kustomization) (objects resmap.ResMap, err error) {
	defer log.SetOutput(log.Writer())
	log.SetOutput(fatalTrap{log.Writer()})
	defer func() {
		if cause := recover(); cause != nil { // It panics at a malformed schema, for one.
			err = failed(k, cause)
		}
	}()
	if openapi.GetSchemaVersion() != kubernetesapi.DefaultOpenAPI { // An earlier run's own schema would stay.
		openapi.ResetOpenAPI()
	}
	files := checkedFiles{filesys.MakeFsOnDisk(), l}
	if objects, err = krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, k.dir.String()); err != nil {
		return nil, failed(k, err)
	}
	return objects, nil
}

// fatalTrap turns the library's log.Fatal into a panic before it can exit. Only the stack tells it from a warning.
type fatalTrap struct{ io.Writer }

func (t fatalTrap) Write(line []byte) (int, error) {
	if regexp.MustCompile(`\nlog\.Fatal.*\n.*\nsigs\.k8s\.io/kustomize/`).Match(debug.Stack()) {
		panic(strings.TrimLeft(string(line), "0123456789/:. ")) // The logger puts the time first.
	}
	return t.Writer.Write(line)
}

// memoryInUse is what the last collection found to be alive, and the stacks.
func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// checkedFiles is the disk, on which only what a Loader has checked can be read.
type checkedFiles struct {
	filesys.FileSystem
	loader *Loader
}

// ReadFile implements filesys.FileSystem.
func (f checkedFiles) ReadFile(path string) ([]byte, error) {
	if k := f.loader.byFile[path]; k != nil {
		spec := k.spec
		spec.MetaData = &types.ObjectMeta{} // The library refuses one with no field, and an empty list is not written.
		return json.Marshal(spec)
	}
	if text, checked := f.loader.texts[path]; checked {
		return text, nil
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
}
