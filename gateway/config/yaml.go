package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/tickside/tickside/internal/platform/yamltext"
)

// The file is read from its syntax tree, not by the library's decoder, which takes
// numbers through float64 and quotes the file, secrets included, in its errors.

// document is what the values of one file share.
type document struct {
	getenv  func(name string) string
	anchors anchors
}

// anchors holds each &name of a file; one that is defined twice is nil.
type anchors map[string]ast.Node

// Visit implements ast.Visitor.
func (a anchors) Visit(node ast.Node) ast.Visitor {
	if anchor, ok := node.(*ast.AnchorNode); ok {
		name := anchor.Name.GetToken().Value
		_, repeated := a[name]
		if a[name] = anchor.Value; repeated {
			a[name] = nil
		}
	}
	return a
}

// value is one place in the file. Its errors give the line and the path, never the contents.
type value struct {
	*document
	node ast.Node
	path string
	line int
}

// setting reads a value into its place.
type setting func(value) error

// settings are the keys that a mapping may have.
type settings map[string]setting

func parseYAML(text string, getenv func(string) string) (value, error) {
	root := value{document: &document{getenv, anchors{}}, line: 1}
	text, err := yamltext.Decode(text)
	if err != nil {
		return root, err
	}
	if line, problem := yamltext.CheckNesting(text); problem != "" {
		root.line = line
		return root, root.fail("%s", problem)
	}
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			root.line = syntax.GetToken().Position.Line
		}
		return root, root.fail("is not valid YAML; %s",
			cmp.Or(yamltext.Invisible(text, root.line), `check the indentation, and inside { } or [ ] put quotes around "${NAME}"`))
	}
	for _, part := range file.Docs {
		if part.Body == nil {
			continue
		}
		if root.line = part.Body.GetToken().Position.Line; root.node != nil {
			return root, root.fail("must be one YAML document; remove the ---")
		}
		root.node = part.Body
		ast.Walk(root.anchors, part.Body)
	}
	return root, nil
}

func (v value) fail(format string, args ...any) error {
	subject := v.path
	if subject == "" {
		subject = "the file"
	}
	return fmt.Errorf("line %d: %s %s", v.line, subject, fmt.Sprintf(format, args...))
}

func (v value) child(node ast.Node, path string, line int) (value, error) {
	child := value{v.document, node, path, line}
	switch reference := node.(type) {
	case *ast.AnchorNode:
		child.node = reference.Value
	case *ast.AliasNode:
		if child.node = v.anchors[reference.Value.GetToken().Value]; child.node == nil {
			return child, child.fail("refers to an anchor that is missing, or defined twice")
		}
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
		item, err := v.child(node, fmt.Sprintf("%s[%d]", v.path, i), node.GetToken().Position.Line)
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
