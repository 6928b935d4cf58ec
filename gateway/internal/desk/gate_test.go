package desk

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/gateway/internal/broker"
)

// Outside the drivers, a Writer's methods may be named only in a function that is handed to brokerWrite.
func TestOnlyBrokerWriteReachesAWriter(t *testing.T) {
	writer, files := reflect.TypeFor[broker.Writer](), token.NewFileSet()
	var gated []string
	check := func(node ast.Node, stack []ast.Node) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			return
		}
		if _, writes := writer.MethodByName(selector.Sel.Name); !writes {
			return
		}
		receiver, _ := selector.X.(*ast.Ident)
		switch {
		case receiver != nil && receiver.Name == "writer" && slices.ContainsFunc(stack, callsBrokerWrite):
			gated = append(gated, selector.Sel.Name)
		default:
			t.Errorf("%s: %s is used outside brokerWrite", files.Position(node.Pos()), selector.Sel.Name)
		}
	}
	// Nothing outside the gateway can import a broker.
	for _, root := range []string{"../.."} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "broker" {
				return fs.SkipDir
			}
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, 0)
			if err == nil {
				ast.PreorderStack(file, nil,
					func(node ast.Node, stack []ast.Node) bool { check(node, stack); return true })
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(gated)
	if strings.Join(gated, " ") != "Cancel Modify Place Protect" {
		t.Errorf("each write should be made in one place; found %v", gated)
	}
}

func callsBrokerWrite(node ast.Node) bool {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == "brokerWrite"
}
