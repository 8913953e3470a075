package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # A watch counts when it starts, since it may never end.
  - {level: Metadata, users: ["` + DaemonUser + `"], verbs: [watch], omitStages: [ResponseComplete]}
  - {level: Metadata, users: ["` + DaemonUser + `"]}
`

// Audit reads the API server's record of the daemon's requests. An entry is written as its response ends, so it can
// trail the client by a moment: poll, or let the daemon settle first.
type Audit struct{ path string }

// Mark is a point in the audit log. The zero Mark is its start.
type Mark struct {
	offset int64
	time   time.Time
}

// Request is one API request. One on a Namespace object has that name as its Namespace too, unless it creates it.
type Request struct {
	Verb        string
	Resource    string // empty for discovery and the like: see URI
	Subresource string
	Namespace   string
	Name        string
	URI         string
	Code        int
	Time        time.Time
}

// Requests is in order of arrival.
type Requests []Request

// Mark returns the present point.
func (a *Audit) Mark() Mark {
	mark := Mark{time: time.Now().Truncate(time.Microsecond)}
	// The offset only saves reading; the time decides.
	if info, err := os.Stat(a.path); err == nil {
		mark.offset = info.Size()
	}
	return mark
}

// Since returns the requests that arrived after mark.
func (a *Audit) Since(mark Mark) (Requests, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	defer file.Close()
	// Start one byte early and drop the first line, which is then a bare newline unless the mark fell inside an entry.
	if _, err := file.Seek(max(0, mark.offset-1), io.SeekStart); err != nil {
		return nil, fmt.Errorf("seek in the audit log: %w", err)
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	if mark.offset > 0 {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	var requests Requests
	for line := range bytes.Lines(content) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // It is still being written.
		}
		request, err := parseRequest(line)
		if err != nil {
			return nil, err
		}
		if !request.Time.Before(mark.time) {
			requests = append(requests, request)
		}
	}
	slices.SortStableFunc(requests, func(a, b Request) int { return a.Time.Compare(b.Time) })
	return requests, nil
}

func parseRequest(line []byte) (Request, error) {
	var entry struct {
		Verb, RequestURI         string
		ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
		ResponseStatus           struct{ Code int }
		RequestReceivedTimestamp time.Time
	}
	if err := json.Unmarshal(line, &entry); err != nil {
		return Request{}, fmt.Errorf("parse audit entry %q: %w", line, err)
	}
	ref := entry.ObjectRef
	return Request{
		Verb: entry.Verb, Resource: ref.Resource, Subresource: ref.Subresource, Namespace: ref.Namespace, Name: ref.Name,
		URI: entry.RequestURI, Code: entry.ResponseStatus.Code, Time: entry.RequestReceivedTimestamp,
	}, nil
}

// Where returns the requests that keep accepts.
func (rs Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !keep(r) })
}

// Verb returns the requests with one of these verbs.
func (rs Requests) Verb(verbs ...string) Requests {
	return rs.Where(func(r Request) bool { return slices.Contains(verbs, r.Verb) })
}

// Resource returns the requests on one of these resources, named in the plural.
func (rs Requests) Resource(resources ...string) Requests {
	return rs.Where(func(r Request) bool { return slices.Contains(resources, r.Resource) })
}

// Writes returns the attempts to change something, refused ones and Lease renewals included.
func (rs Requests) Writes() Requests {
	return rs.Verb("create", "update", "patch", "delete", "deletecollection")
}

// In returns the requests in or on a namespace.
func (rs Requests) In(namespace string) Requests {
	return rs.Where(func(r Request) bool { return r.Namespace == namespace })
}

// Outside returns the requests that In leaves out.
func (rs Requests) Outside(namespace string) Requests {
	return rs.Where(func(r Request) bool { return r.Namespace != namespace })
}

// String gives a line for each request.
func (rs Requests) String() string {
	var text strings.Builder
	for _, r := range rs {
		fmt.Fprintln(&text, r)
	}
	return text.String()
}

// String gives the verb, the object and the response code.
func (r Request) String() string {
	if r.Resource == "" {
		return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Code)
	}
	resource, object := path.Join(r.Resource, r.Subresource), path.Join(r.Namespace, r.Name)
	return fmt.Sprintf("%s %s %s: %d", r.Verb, resource, object, r.Code)
}
