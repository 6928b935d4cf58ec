package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickside/tickside/internal/trading/barfile"
)

// maxJSONDepth is how far inside wrappers a table is looked for.
const maxJSONDepth = 7

// pythonNaN matches what Python writes for a missing number, which is not JSON.
var pythonNaN = regexp.MustCompile(`([:,\[]\s*)NaN\b`)

// zoneKey matches keys such as "exchange_timezone" and "6. Time Zone".
var zoneKey = regexp.MustCompile(`(?i)time[ _]?zone$`)

// member is a value in an object, or with no key, in an array.
type member struct {
	key   string
	value jx.Raw
}

func (r *reader) readJSON(content io.Reader) ([]barfile.Series, error) {
	text, err := io.ReadAll(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	values, err := splitJSON(text)
	if err != nil {
		return nil, err
	}
	search := jsonSearch{cellsLeft: r.bytesLeft / cellBytes}
	search.visitList("", values, 0) // JSON Lines is a list too, and any other document is a list of one
	if search.cellsLeft < 0 {
		return nil, errTooLarge
	}
	if len(search.tables) == 0 {
		return nil, fmt.Errorf("%w, as a list of arrays or of objects, or as a list for each column", barfile.ErrNoBars)
	}
	options := r.options
	options.Zone = cmp.Or(search.zone, options.Zone)
	parts := make([]part, len(search.tables))
	for i, table := range search.tables {
		parts[i] = part{name: table.name, place: "as a table"}
		if len(parts) > 1 {
			parts[i].name = cmp.Or(table.name, fmt.Sprintf("list%d", i+1))
			parts[i].place = parts[i].name
		}
		parts[i].series, parts[i].err = barfile.ReadSeries(asCSV(table.rows), options)
	}
	return joinParts(parts)
}

// splitJSON checks the syntax, and returns the values at the top level.
func splitJSON(text []byte) (values []member, err error) {
	if bytes.Contains(text, []byte("NaN")) {
		text = pythonNaN.ReplaceAll(text, []byte("${1}null"))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var value json.RawMessage
		start := decoder.InputOffset()
		err := decoder.Decode(&value)
		switch {
		case errors.Is(err, io.EOF):
			return values, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the JSON ends too early; download or save it again")
		case err != nil:
			// The decoder's own offsets leave out the space between values.
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], &value)); ok {
				start += syntax.Offset - 1
			}
			return nil, fmt.Errorf("line %d: it is not valid JSON: %w", 1+bytes.Count(text[:start], []byte("\n")), err)
		}
		values = append(values, member{value: jx.Raw(value)})
	}
}

// membersOfJSON lists what an object or an array holds. The value has been checked, so decoding cannot fail.
func membersOfJSON(value jx.Raw) (members []member) {
	add := func(d *jx.Decoder, key string) error {
		raw, err := d.Raw()
		members = append(members, member{key, bytes.TrimSpace(raw)})
		return err
	}
	switch decoder := jx.DecodeBytes(value); value[0] {
	case '{':
		_ = decoder.Obj(add)
	case '[':
		_ = decoder.Arr(func(d *jx.Decoder) error { return add(d, "") })
	}
	return members
}

func (m member) isObject() bool { return m.value[0] == '{' }
func (m member) isArray() bool  { return m.value[0] == '[' }
func (m member) isScalar() bool { return !m.isObject() && !m.isArray() }

// text is a scalar as a cell. Null, objects and arrays are empty.
func (m member) text() string {
	switch m.value[0] {
	case '"':
		text, _ := jx.DecodeBytes(m.value).Str() // the value has been checked
		return text
	case 'n', '{', '[':
		return ""
	}
	return string(m.value)
}

func textsOf(members []member) []string {
	texts := make([]string, len(members))
	for i, m := range members {
		texts[i] = m.text()
	}
	return texts
}

func keysOf(members []member) []string {
	keys := make([]string, len(members))
	for i, m := range members {
		keys[i] = m.key
	}
	return keys
}

// valueOf returns the member with one of the keys, in any letter case.
func valueOf(members []member, keys ...string) (member, bool) {
	i := slices.IndexFunc(members, func(m member) bool { return slices.Contains(keys, strings.ToLower(m.key)) })
	if i < 0 {
		return member{}, false
	}
	return members[i], true
}

// jsonTable is a list of bars found in a document.
type jsonTable struct {
	name string     // the key that it is under, or the symbol beside it
	rows [][]string // the first is the header, if there is one
}

// jsonSearch looks through a document for tables of bars.
type jsonSearch struct {
	tables    []jsonTable
	zone      *time.Location // that a wrapper names for the times
	cellsLeft int64          // negative once the tables are too large
}

// keep keeps a table, if there is one, and reports whether there was.
func (s *jsonSearch) keep(name string, rows [][]string) bool {
	if len(rows) == 0 {
		return false
	}
	width := len(slices.MaxFunc(rows, func(a, b []string) int { return len(a) - len(b) }))
	s.cellsLeft -= int64(len(rows)) * int64(width)
	s.tables = append(s.tables, jsonTable{name, rows})
	return true
}

func (s *jsonSearch) visit(name string, value jx.Raw, depth int) {
	members := membersOfJSON(value)
	switch {
	case len(members) == 0, depth > maxJSONDepth:
	case value[0] == '[':
		s.visitList(name, members, depth)
	default:
		s.visitObject(name, members, depth)
	}
}

func (s *jsonSearch) visitList(name string, items []member, depth int) {
	if s.keep(name, arrayRows(items)) || s.keep(name, objectRows(items)) {
		return
	}
	for _, item := range items {
		s.visit(name, item.value, depth+1)
	}
}

func (s *jsonSearch) visitObject(name string, members []member, depth int) {
	if symbol, ok := valueOf(members, "symbol", "ticker"); ok {
		name = cmp.Or(symbol.text(), name)
	}
	for _, m := range members {
		if zoneKey.MatchString(m.key) && strings.Contains(m.text(), "/") {
			s.zone, _ = time.LoadLocation(m.text()) // one that is unknown is left to the setting
		}
	}
	if s.keep(name, namedRows(members)) || s.keep(name, columnRows(members)) || s.keep(name, objectRows(members)) {
		return
	}
	for _, m := range members {
		inner := m.key
		if name != "" && slices.Contains(wrapperKeys, strings.ToLower(m.key)) {
			inner = name
		}
		s.visit(inner, m.value, depth+1)
	}
}

// wrapperKeys say nothing of which symbol their bars are.
var wrapperKeys = strings.Fields(
	"bars candles data historical history klines list ohlc ohlcv prices result results values")
