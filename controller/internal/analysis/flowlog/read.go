package flowlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// few is how many odd lines, and how many odd files, are named.
const few = 5

// A format reads one kind of log.
type format interface {
	// read reports whether a JSON object or a line of text is in this format, and if so adds what it holds to the file.
	read(text []byte, to *file) bool
}

// Summary is what the logs held besides their records.
type Summary struct {
	// Unreadable counts the entries that gave no record, in the files that have a known format.
	Unreadable int
	// Lost counts the events that Hubble says it lost.
	Lost int
	// Notes name odd lines and odd files.
	Notes []string
}

// reader reads many files.
type reader struct {
	Summary
	each               func(Record)
	seen               inventory.PathSet
	anyKnown           bool
	oddLines, oddFiles []string
}

// Read calls each for the records in files, in directories with all below them, and in standard input. It fails if a
// path cannot be opened, or if no file has a known format.
func Read(ctx context.Context, paths []string, stdin io.Reader, each func(Record)) (Summary, error) {
	r := &reader{each: each, seen: inventory.PathSet{}}
	for _, path := range paths {
		if path == inventory.Stdin {
			r.readStream(ctx, "<stdin>", stdin)
		} else if err := r.readPath(ctx, path); err != nil {
			return Summary{}, fmt.Errorf("%w; give --flows a file or a directory that you can read, "+
				"or - for standard input", err)
		}
	}
	if err := ctx.Err(); err != nil {
		return Summary{}, err
	}
	if !r.anyKnown {
		return Summary{}, fmt.Errorf("no flow log was found: %s; give JSON from Hubble, Whisker, NetObserv or GKE, "+
			"or a CSV with the header from,to,port", inventory.Some(r.oddFiles))
	}
	r.note(r.oddFiles, len(r.oddFiles), "more files are empty, cut off or of no use")
	r.note(r.oddLines, r.Unreadable, "more records are unreadable")
	return r.Summary, nil
}

func (r *reader) note(notes []string, total int, rest string) {
	r.Notes = append(r.Notes, notes[:min(few, len(notes))]...)
	if total > few {
		r.Notes = append(r.Notes, fmt.Sprint(total-few, " ", rest))
	}
}

func (r *reader) readPath(ctx context.Context, path string) error {
	if first, err := r.seen.Add(path); !first {
		return err
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	if info, err := in.Stat(); err != nil || !info.IsDir() {
		r.readStream(ctx, path, in)
		return err
	}
	entries, err := os.ReadDir(path)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		return strings.HasPrefix(e.Name(), ".") || e.Type()&(os.ModeNamedPipe|os.ModeSocket|os.ModeDevice) != 0
	})
	if len(entries) == 0 {
		r.oddFiles = append(r.oddFiles, path+" holds no file")
	}
	for _, entry := range entries {
		err = errors.Join(err, r.readPath(ctx, filepath.Join(path, entry.Name())))
	}
	return err
}

func (r *reader) readStream(ctx context.Context, name string, in io.Reader) {
	f := &file{name: name, each: r.each, formats: []format{hubble{}, whisker{}, netObserv{}, gke{}, &table{}}}
	text, err := decompress(in)
	if err == nil {
		err = split(ctx, transform.NewReader(text, unicode.BOMOverride(transform.Nop)), f.read)
	}
	if oddity := f.oddity(err); oddity != "" {
		r.oddFiles = append(r.oddFiles, name+" "+oddity)
	}
	if f.known {
		r.anyKnown = true
		r.Lost += f.lost
		r.Unreadable += f.unreadable
		r.oddLines = append(r.oddLines, f.oddLines...)
	}
}

func decompress(in io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(in, fragmentSize)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

// file takes what the formats find in one log.
type file struct {
	name    string
	each    func(Record)
	formats []format
	line    int

	known                                      bool
	records, dropped, passed, lost, unreadable int
	oddLines                                   []string
}

func (f *file) read(e entry) {
	if f.line = e.line; e.err != nil {
		f.reject(e.err)
		return
	}
	for i, format := range f.formats {
		if format.read(e.text, f) {
			// The next entry is most likely in the same format.
			f.known, f.formats[0], f.formats[i] = true, format, f.formats[0]
			return
		}
	}
	if bytes.HasPrefix(e.text, []byte("{")) && !json.Valid(e.text) {
		f.reject(errors.New("not valid JSON"))
	} else {
		f.reject(errors.New("not a flow record"))
	}
}

// add takes a record, unless there was an error in decoding it.
func (f *file) add(r Record, err error) {
	if err == nil && r.Protocol != "" && r.DestinationPort == 0 {
		err = errors.New("no destination port")
	}
	if err != nil {
		f.reject(err)
		return
	}
	f.records++
	switch r.Verdict {
	case Dropped:
		f.dropped++
	case Sent, Arrived:
		f.passed++
	}
	r.Source.IP, r.Destination.IP = r.Source.IP.Unmap().WithZone(""), r.Destination.IP.Unmap().WithZone("")
	f.each(r)
}

func (f *file) reject(err error) {
	if f.unreadable++; f.unreadable > few {
		return
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// Its own text, and the path to the field, name Go's types.
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		err = fmt.Errorf("%s cannot be this %s", field, mismatch.Value)
	}
	f.oddLines = append(f.oddLines, fmt.Sprintf("%s:%d: %s", f.name, f.line, quote.Clip(err.Error(), 200)))
}

// oddity says what is wrong with the file as a whole, if anything. err is what ended the reading.
func (f *file) oddity(err error) string {
	switch {
	case err != nil:
		return fmt.Sprintf("is cut off or damaged (%v), and was read up to there", err)
	case !f.known && f.unreadable == 0:
		return "is empty"
	case !f.known:
		return "is in no known format"
	case f.records == 0:
		return "holds no flow"
	case f.dropped == f.records:
		return "holds only dropped flows, which show no needed connection; export the forwarded ones too"
	case f.passed == 0:
		return "holds no forwarded flow; export those, with their verdicts and ports"
	}
	return ""
}
