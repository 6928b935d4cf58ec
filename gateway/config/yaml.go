package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/tickside/tickside/internal/platform/yamltext"
)

// maxAliasBytes bounds the text that a file's aliases repeat.
const maxAliasBytes = 1 << 20

// value is one place in the file. Its errors give the line and the path, never the contents.
type value struct {
	getenv func(name string) string
	node   ast.Node
	path   string
	line   int
}

// setting reads a value into its place.
type setting func(value) error

// settings are the keys that a mapping may have.
type settings map[string]setting

func parseYAML(text string, getenv func(string) string) (value, error) {
	root := value{getenv: getenv, line: 1}
	text, err := yamltext.Decode(text)
	if err != nil {
		return root, err
	}
	node, problem := yamltext.Parse(text, maxAliasBytes, parser.AllowDuplicateMapKey())
	if problem != nil {
		root.line = problem.Line
		if problem.Syntax != "" { // it is not shown, as it may quote a secret
			problem.Reason += `; check the indentation, and inside { } or [ ] put quotes around "${NAME}"`
		}
		return root, root.fail("%s", problem.Reason)
	}
	if node != nil {
		root.node, root.line = node, yamltext.Line(node)
	}
	return root, nil
}

func (v value) fail(format string, args ...any) error {
	return fmt.Errorf("line %d: %s %s", v.line, cmp.Or(v.path, "the file"), fmt.Sprintf(format, args...))
}

func (v value) child(node ast.Node, path string, line int) (value, error) {
	node, ok := yamltext.Resolve(node)
	child := value{v.getenv, node, path, line}
	if !ok {
		return child, child.fail("refers to an anchor that is not defined above it")
	}
	return child, nil
}

func (v value) empty() bool { return v.node == nil || v.node.Type() == ast.NullType }

// plainKey is a key that is safe to quote. A slip such as {token abc} puts a secret in a key.
var plainKey = regexp.MustCompile(`^[A-Za-z_./^-]{1,24}$`)

// eachEntry visits a mapping's entries in order, and refuses a repeated key.
func (v value) eachEntry(visit func(key string, entry value) error) error {
	if v.empty() {
		return nil
	}
	mapping, ok := v.node.(*ast.MappingNode)
	if !ok {
		return v.fail("must be a mapping of name: value")
	}
	firstLine := map[string]int{}
	for _, pair := range mapping.Values {
		token := pair.Key.GetToken()
		key, shown := token.Value, "(a key)"
		if plainKey.MatchString(key) {
			shown = key
		}
		entry, err := v.child(pair.Value, strings.TrimPrefix(v.path+"."+shown, "."), token.Position.Line)
		if err != nil {
			return err
		}
		if line, repeated := firstLine[key]; repeated {
			return entry.fail("is given twice, first on line %d", line)
		}
		firstLine[key] = entry.line
		if err := visit(key, entry); err != nil {
			return err
		}
	}
	return nil
}

func (v value) isMapping() bool {
	_, ok := v.node.(*ast.MappingNode)
	return ok
}

// readFirst reads the one key of a mapping that decides which others it may have.
func (v value) readFirst(wanted string, read setting) error {
	return v.eachEntry(func(key string, entry value) error {
		if key == wanted {
			return read(entry)
		}
		return nil
	})
}

// read reads a mapping, and refuses a key that it does not know.
func (s settings) read(v value) error {
	return v.eachEntry(func(key string, entry value) error {
		if read, ok := s[key]; ok {
			return read(entry)
		}
		return entry.fail("is an unknown key; the keys here are %s", names(s))
	})
}

func names[Value any](table map[string]Value) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}

func (v value) eachItem(visit setting) error {
	sequence, ok := v.node.(*ast.SequenceNode)
	if !ok {
		return v.fail("must be a list")
	}
	for i, node := range sequence.Values {
		item, err := v.child(node, fmt.Sprintf("%s[%d]", v.path, i), yamltext.Line(node))
		if err == nil {
			err = visit(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	reference    = regexp.MustCompile(`\$\{[^}]*\}?`)
	variableName = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)\}$`)
)

// text returns a single value as it was written, with each ${NAME} replaced once.
func (v value) text() (text string, err error) {
	switch v.node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
	default:
		return "", v.fail("must have one value, such as a number or a word")
	}
	text = reference.ReplaceAllStringFunc(v.node.GetToken().Value, func(written string) string {
		name := variableName.FindStringSubmatch(written)
		if name == nil {
			err = v.fail("has a ${ that is not of the form ${NAME}")
			return ""
		}
		replacement := v.getenv(name[1])
		if replacement == "" {
			err = v.fail("needs the environment variable %s, which is unset or empty", name[1])
		}
		return replacement
	})
	return text, err
}

// is reports whether the value is that word.
func (v value) is(word string) bool {
	text, err := v.text()
	return err == nil && strings.EqualFold(text, word)
}
