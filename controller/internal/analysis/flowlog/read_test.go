package flowlog

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// The logs of these tests are synthetic, but for those in captures_test.go.

// packet is a record of Hubble's. Its strings hold what could mislead a splitter.
func packet(port int) string {
	return fmt.Sprintf(`{"flow":{"verdict":"FORWARDED","Summary":"} \"items\":[ \\","source":{"labels":["a"]},`+
		`"l4":{"TCP":{"source_port":40000,"destination_port":%d}}}}`, port)
}

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ")
	return out.String() + "\n"
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.NoCompression) // So that a cut falls at a known place.
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func readText(t *testing.T, text string) (records []Record, summary Summary) {
	t.Helper()
	in := iotest.HalfReader(strings.NewReader(text))
	summary, err := Read(t.Context(), []string{"-"}, in, func(r Record) { records = append(records, r) })
	if err != nil {
		t.Fatal(err)
	}
	return records, summary
}

func TestFraming(t *testing.T) {
	a, b, c := packet(1), packet(2), packet(3)
	lines, list := a+"\n"+b+"\n"+c+"\n", "["+a+","+b+","+c+"]"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	halfRow, _, _ := strings.Cut(zipped("from,to,port\na/b,c/d,1\na/b,c/d,2345\n"), "45\n")
	const cutOff = "<stdin> is cut off or damaged (unexpected EOF), and was read up to there"
	for _, test := range []struct{ name, text, ports, notes string }{
		{"lines", lines, "123", ""},
		{"no line ends", a + b + " " + c, "123", ""},
		{"UTF-16", utf16, "123", ""},
		{"gzip, joined", zipped(a+"\n") + zipped(b+"\n"+c), "123", ""},
		{"indented", indented(a) + indented(b) + indented(c), "123", ""},
		{"list", list, "123", ""},
		{"indented list", indented(list), "123", ""},
		{"list, an entry a line", "[\n" + a + ",\n" + b + ",\n" + c + "\n]\n", "123", ""},
		{"answers", `{"n":[0],"items":[` + a + `,` + b + `],"total":{"pages":1}}{"items":[` + c + `]}`, "123", ""},
		{"indented answer", indented(`{"data":{"result":` + list + `,"stats":{"a":{}}}}`), "123", ""},
		{"events", ": hello\n\nevent: flow\nid: 1\ndata: " + a + "\n\ndata:" + b + "\n\n", "12", ""},
		{"one long line", "[" + strings.Repeat(a+",", 2000) + b + "]", strings.Repeat("1", 2000) + "2", ""},
		{"cut in a string", a + "\r\n" + b[:20] + "\r\n" + c, "13", "<stdin>:2: the record is cut off"},
		{"cut between fields", a + "\n" + b[:31] + "\n" + c, "13", "<stdin>:2: the record is cut off"},
		{"cut event", "data: " + b[:31] + "\ndata: " + c, "3", "<stdin>:1: the record is cut off"},
		{"cut list", list[:len(list)-9], "12", "<stdin>:1: the record is cut off"},
		{"cut gzip", zipped(lines)[:len(lines)], "12", cutOff + "\n<stdin>:3: the record is cut off"},
		{"cut gzip of rows", halfRow, "1", cutOff + "\n<stdin>:3: the record is cut off"},
		{"too large", `{"a":"` + strings.Repeat("x", maxObject+4*fragmentSize) + `"}` + a, "1",
			"<stdin>:1: the record is larger than 32 MiB"},
		{"odd lines", "[WARN] \"{\n" + a + "\n{\"a\":1}\n{a}\n" + packet(70000) + "\n" + packet(0) + "\nx\ny\n" + b, "12",
			"<stdin>:1: not a flow record\n<stdin>:3: not a flow record\n<stdin>:4: not valid JSON\n" +
				"<stdin>:5: destination_port cannot be this number 70000\n<stdin>:6: no destination port\n" +
				"2 more records are unreadable"},
	} {
		t.Run(test.name, func(t *testing.T) {
			records, summary := readText(t, test.text)
			ports := ""
			for _, r := range records {
				ports += fmt.Sprint(r.DestinationPort)
			}
			if notes := strings.Join(summary.Notes, "\n"); ports != test.ports || notes != test.notes {
				t.Errorf("got ports %s and notes:\n%s\nwant %s and:\n%s", ports, notes, test.ports, test.notes)
			}
		})
	}
}

func TestFilesAndDirectories(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"logs/a/1.log.gz": zipped(packet(1)),
		"logs/a/2.log":    packet(2) + `{"lost_events":{"num_events_lost":"7"}}{"node_status":{}}`,
		"logs/.hidden":    packet(3),
		"logs/drops":      strings.Replace(packet(4), "FORWARDED", "DROPPED", 1),
		"logs/empty":      "[]\n",
		"logs/header":     "from,to,port\n",
		"logs/masked":     strings.Replace(packet(5), "FORWARDED", "", 1),
		"logs/readme":     "Some\nwords\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	ports := ""
	got, err := Read(t.Context(), []string{"logs", "logs/a/2.log"}, nil, func(r Record) {
		ports += fmt.Sprint(r.DestinationPort)
	})
	want := Summary{Lost: 7, Notes: []string{
		"logs/drops holds only dropped flows, which show no needed connection; export the forwarded ones too",
		"logs/empty is empty", "logs/header holds no flow",
		"logs/masked holds no forwarded flow; export those, with their verdicts and ports",
		"logs/readme is in no known format",
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || ports != "1245" {
		t.Errorf("got ports %s, error %v, and (-want +got):\n%s", ports, err, diff)
	}

	for path, want := range map[string]string{
		"missing":     "give --flows a file or a directory",
		"logs/readme": "no flow log was found: logs/readme is in no known format; give",
		"logs/empty":  "no flow log was found: logs/empty is empty; give",
	} {
		if _, err := Read(t.Context(), []string{path}, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Read(ctx, []string{"logs"}, nil, func(Record) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: got %v", err)
	}
	cancel()
}

// Whatever comes before it, a whole record on a line of its own is read.
func FuzzRead(f *testing.F) {
	for _, test := range formatCases() {
		f.Add(test.text)
		f.Add(test.text[:len(test.text)/2])
	}
	f.Add(`{"data":{"result":[{}],"a":"`)
	f.Fuzz(func(t *testing.T, text string) {
		// The first line keeps the text from passing for gzip or UTF-16.
		records, _ := readText(t, "\n"+text+"\n"+packet(4242))
		if len(records) == 0 || records[len(records)-1].DestinationPort != 4242 {
			t.Errorf("the last record is missing from %v", records)
		}
	})
}
