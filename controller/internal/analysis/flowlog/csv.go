package flowlog

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/reach"
)

// table reads hedgerow's own CSV. Each line is parsed alone, so that a stray quote spoils no other.
type table struct {
	// header is nil until one has been read.
	header []string
	comma  rune
}

func (t *table) read(text []byte, to *file) bool {
	if t.header == nil {
		return t.readHeader(text)
	}
	if text[0] == '{' {
		return false
	}
	cells, err := cellsOf(text, t.comma)
	switch {
	case err != nil:
		to.reject(errors.New("a quote is out of place"))
	case strings.Join(cells, "") == "" || slices.EqualFunc(cells, t.header, strings.EqualFold): // Joined files repeat it.
	default:
		to.add(t.record(cells))
	}
	return true
}

// readHeader tries the separators that spreadsheets write.
func (t *table) readHeader(text []byte) bool {
	for _, comma := range ",;\t" {
		names, _ := cellsOf(bytes.ToLower(text), comma)
		if slices.Contains(names, "from") && slices.Contains(names, "to") && slices.Contains(names, "port") {
			t.header, t.comma = names, comma
			return true
		}
	}
	return false
}

func cellsOf(line []byte, comma rune) ([]string, error) {
	r := csv.NewReader(bytes.NewReader(line))
	r.Comma, r.TrimLeadingSpace = comma, comma != '\t' // It would trim away an empty cell between tabs.
	cells, err := r.Read()
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells, err
}

func (t *table) record(cells []string) (Record, error) {
	row := map[string]string{}
	for i, name := range t.header {
		if i < len(cells) {
			row[name] = cells[i]
		} else if name == "verdict" || name == "protocol" {
			// The row may be cut off, and the default may not be what it said.
			return Record{}, fmt.Errorf("the row ends before its %s; give it a cell for each column", name)
		}
	}
	from, fromErr := parseEnd(row["from"])
	to, toErr := parseEnd(row["to"])
	port, portErr := parsePort(row["port"], row["protocol"])
	verdict, verdictErr := parseVerdict(row["verdict"])
	when, timeErr := parseTime(row["time"])
	return Record{
		Format: CSV, Source: from, Destination: to, Protocol: port.Protocol, DestinationPort: uint16(port.Number),
		Direction: Request, Verdict: verdict, Time: when,
	}, cmp.Or(fromErr, toErr, portErr, verdictErr, timeErr)
}

func parseEnd(text string) (End, error) {
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return End{IP: ip}, nil
	}
	parts := strings.Split(text, "/")
	end := End{Namespace: parts[0], Name: parts[len(parts)-1]}
	if len(parts) < 2 || len(parts) > 3 || validation.IsDNS1123Label(end.Namespace) != nil ||
		validation.IsDNS1123Subdomain(end.Name) != nil {
		return End{}, fmt.Errorf("%q is no end; write NAMESPACE/NAME, NAMESPACE/KIND/NAME or one IP address", text)
	}
	if len(parts) == 3 {
		end.Kind = parts[1]
	}
	return end, nil
}

func parsePort(text, protocol string) (reach.Port, error) {
	if strings.HasPrefix(strings.ToUpper(protocol), "ICMP") {
		return reach.Port{}, nil
	}
	protocol = cmp.Or(string(protocolNamed(protocol)), protocol)
	if protocol != "" && !strings.Contains(text, "/") {
		text += "/" + protocol
	}
	port, err := reach.ParsePort(text)
	if err == nil && protocol != "" && protocol != string(port.Protocol) {
		err = fmt.Errorf("port %q contradicts protocol %q; leave one out", text, protocol)
	}
	return port, err
}

func parseVerdict(text string) (Verdict, error) {
	switch strings.ToLower(text) {
	case "", "allow", "allowed", "accept", "accepted", "forwarded":
		return Arrived, nil
	case "deny", "denied", "drop", "dropped", "reject", "rejected":
		return Dropped, nil
	}
	return NoVerdict, fmt.Errorf("verdict %q is not known; write allowed or denied", text)
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if when, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil || text == "" {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("time %q cannot be read; write it like 2026-03-14T10:00:00Z", text)
}
