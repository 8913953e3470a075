package evidence

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

// longestHost is the most bytes in a DNS name.
const longestHost = 253

// A mention is a host in a setting's value. Nothing else of a value leaves the scanner.
type mention struct {
	host string
	// port is the one that was written, and portName that of an SRV name. usualPort is the default of a URL's scheme.
	port, usualPort int32
	portName        string
	// certain means that it is meant as a host: it is in a URL, or the name of its setting says so.
	certain bool
}

// A textScanner finds mentions in text of any format, in linear time.
type textScanner struct {
	// punctuation leaves tokens between spaces, and ends each setting's name with a colon.
	punctuation *strings.Replacer
	// nextURL finds the start of a URL in a list, and lead what comes before the credentials.
	nextURL, lead *regexp.Regexp
	// hostWord ends the name of a setting that may have another for its port.
	hostName, hostWord *regexp.Regexp
}

func newTextScanner() *textScanner {
	pairs := []string{`":`, ": ", "=", ": ", `\n`, " "}
	for _, separator := range "\"'`,;&?|(){}<>\\" {
		pairs = append(pairs, string(separator), " ")
	}
	return &textScanner{
		punctuation: strings.NewReplacer(pairs...),
		nextURL:     regexp.MustCompile(`[,;"'][a-z][a-z0-9+]*://`),
		lead:        regexp.MustCompile(`^(.*?://|[-\w.]+=)`),
		hostName:    regexp.MustCompile(`^([a-z0-9][-a-z0-9]*\.)*[a-z][-a-z0-9]*$`),
		hostWord:    regexp.MustCompile(`(?i)(host(name)?|addr(ess)?|server)$`),
	}
}

// scan gives the distinct mentions in the value of a variable, or in a file. name is the variable's or the file's.
func (s *textScanner) scan(name, text string) (found []mention) {
	outer := roleOf(name)
	switch value := strings.TrimSpace(text); {
	case outer == notAPeer:
		return nil
	case strings.Contains(value, "\n"): // A file's name says nothing of each word in it.
		outer = unknownRole
	case strings.Contains(value, ".") && s.isHostName(value):
		outer = aHost
	}
	fields, seen := s.fields(text, outer), map[mention]bool{}
	for i := 1; i < len(fields); i++ {
		// Only neighbours belong together, and each to one other, since a file may list many hosts under like names.
		if s.join(&fields[i-1], fields[i]) || s.join(&fields[i], fields[i-1]) {
			i++
		}
	}
	for _, f := range fields {
		for _, m := range f.mentions {
			if !seen[m] {
				found, seen[m] = append(found, m), true
			}
		}
	}
	return found
}

// A field is a flag or a key within a text, with the hosts or the number that follow it.
type field struct {
	name     string
	mentions []mention
	number   int32
}

// fields splits a text at each name. outer is the role of what comes before the first name of a line.
func (s *textScanner) fields(text string, outer settingRole) []field {
	// Within a single line, such as a command's, "#" starts a value and no comment.
	fields, isFile := []field{{}}, strings.Contains(text, "\n")
	for line := range strings.Lines(text) {
		role := outer
		for word := range strings.FieldsSeq(line) {
			if isFile && (word[0] == '#' || word == "//") {
				break
			}
			for token := range strings.FieldsSeq(s.punctuation.Replace(s.withoutCredentials(word))) {
				last := &fields[len(fields)-1]
				name, named := strings.CutSuffix(token, ":")
				if named && !strings.Contains(token, "://") || len(token) > 1 && token[0] == '-' {
					role, fields = roleOf(name), append(fields, field{name: name})
				} else if m, ok := s.parse(token, role); ok {
					last.mentions = append(last.mentions, m)
				} else if last.number == 0 {
					last.number = portNumber(token)
				}
			}
		}
	}
	return fields
}

// join gives the hosts of one field the number of another, if their names belong together.
func (s *textScanner) join(host *field, port field) bool {
	if len(host.mentions) == 0 || !slices.Contains(s.portNames(host.name), port.name) {
		return false
	}
	host.mentions = onPort(host.mentions, port.number)
	return true
}

// portNames gives names such as DB_PORT for DB_HOST, or --db-port for --db-host.
func (s *textScanner) portNames(host string) []string {
	stem := s.hostWord.ReplaceAllString(host, "")
	if stem == host {
		return nil
	}
	return []string{stem + "PORT", stem + "PORT_NUMBER", stem + "port", stem + "Port"}
}

// onPort gives a copy of the mentions, with a port for those that have none.
func onPort(mentions []mention, port int32) []mention {
	mentions = slices.Clone(mentions)
	for i, m := range mentions {
		mentions[i].port = cmp.Or(m.port, port)
	}
	return mentions
}

// withoutCredentials drops all between a URL's scheme and its last "@", since a password may hold any character. With
// no scheme, it drops all before the "@" but a setting's name.
func (s *textScanner) withoutCredentials(word string) string {
	if !strings.Contains(word, "@") {
		return word
	}
	var kept strings.Builder
	start := 0
	for _, next := range append(s.nextURL.FindAllStringIndex(word, -1), []int{len(word)}) {
		url := word[start:next[0]]
		if at := strings.LastIndexByte(url, '@'); at >= 0 {
			url = s.lead.FindString(url[:at]) + url[at+1:]
		}
		kept.WriteString(url)
		start = next[0]
	}
	return kept.String()
}

// parse reads [SCHEME://]HOST[:PORT][/PATH].
func (s *textScanner) parse(token string, role settingRole) (m mention, ok bool) {
	if role == notAPeer || role == unknownRole && !strings.ContainsAny(token, ".:") {
		return m, false
	}
	scheme, rest, isURL := strings.Cut(token, "://")
	if isURL {
		scheme = scheme[strings.LastIndexAny(scheme, ":[")+1:] // As in jdbc:mysql.
		token = rest
		if scheme == "dns" { // gRPC writes dns:///HOST.
			token = strings.TrimPrefix(rest, "/")
		}
		m.usualPort = inventory.UsualPort(scheme)
	}
	if end := strings.IndexAny(token, "/#"); end >= 0 {
		token = token[:end]
	}
	if address, err := netip.ParseAddrPort(token); err == nil {
		return mention{host: address.Addr().WithZone("").String(), port: int32(address.Port())}, address.Port() != 0
	}
	token = strings.Trim(token[strings.LastIndexByte(token, '+')+1:], "[]") // As in Thanos's dns+HOST.
	host, port, hasPort := strings.Cut(token, ":")
	if name, service, isSRV := strings.Cut(host, "._tcp."); isSRV && strings.HasPrefix(name, "_") {
		m.portName, host = name[1:], service
	}
	m.host, m.port = strings.TrimSuffix(host, "."), portNumber(port)
	m.certain = role == aHost && !isURL || m.usualPort != 0 || isURL && m.port != 0
	if _, full := inventory.Qualified(m.host); hasPort && m.port == 0 || !m.certain && !hasPort && !full {
		return m, false
	}
	_, err := netip.ParseAddr(m.host)
	return m, err == nil || s.isHostName(m.host)
}

func (s *textScanner) isHostName(text string) bool {
	return len(text) <= longestHost && s.hostName.MatchString(text)
}

// portNumber gives 0 for text that is not a port.
func portNumber(text string) int32 {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int32(number)
}

// A settingRole is what a setting's name says of its value.
type settingRole int

const (
	unknownRole settingRole = iota
	aHost
	// notAPeer is a secret, or a host that the program does not call.
	notAPeer
)

func roleOf(name string) settingRole {
	name = strings.ToLower(name)
	endsIn := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			return strings.HasSuffix(name, word) || strings.HasSuffix(strings.TrimSuffix(name, "s"), word)
		})
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	switch {
	case endsIn("password", "passwd", "pwd", "pass", "passphrase", "secret", "token", "key", "credential", "auth", "user"),
		endsIn("image"), name == "-u",
		has("no_proxy", "noproxy", "nonproxy", "listen", "advertise", "allowed", "origins", "cors", "dns-names"):
		return notAPeer
	case endsIn("host", "hostname", "addr", "address", "addresses", "server", "endpoint", "url", "uri", "broker"),
		name == "-h":
		return aHost
	}
	return unknownRole
}
