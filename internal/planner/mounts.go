package planner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/text"
)

// execTmp is $TMPDIR when /tmp is noexec.
const execTmp = "/run/tmp"

// mount keeps Mounts in order. A later mount at the same path takes the earlier one's place.
func (b *builder) mount(m plan.Mount) {
	at, found := slices.BinarySearchFunc(
		b.Mounts,
		m.Path,
		func(m plan.Mount, path string) int { return cmp.Compare(m.Path, path) },
	)
	if found {
		b.Mounts[at] = m
		return
	}
	b.Mounts = slices.Insert(b.Mounts, at, m)
}

// showing returns the mount by which the host's own path, or the copy of it, is in view.
func (b *builder) showing(path string) (plan.Mount, bool) {
	m, ok := b.Covering(path)
	return m, ok && m.Kind != plan.Tmpfs && !m.Private
}

// show mounts a place of the host's at its own path, unless it is in view in that way already.
func (b *builder) show(place host.Place, writable bool, reason string) {
	if m, ok := b.showing(place.Path); !ok || m.Writable != writable {
		b.mount(b.bind(place, writable, reason))
	}
	b.links = append(b.links, place.Links...)
}

func (b *builder) bind(place host.Place, writable bool, reason string) plan.Mount {
	source := place.Path
	if fspath.Within(source, b.Project.Path) {
		source = b.Project.Source + strings.TrimPrefix(source, b.Project.Path)
	}
	return plan.Mount{
		Kind:     plan.Bind,
		Source:   source,
		Path:     place.Path,
		Writable: writable,
		File:     !place.Mode.IsDir(),
		Reason:   reason,
	}
}

// reveal is show for what the user did not name: it never takes away what is writable.
func (b *builder) reveal(place host.Place, reason string) {
	m, ok := b.showing(place.Path)
	b.show(place, ok && m.Writable, reason)
}

func (b *builder) system() error {
	if b.Root.Source == "" && b.Platform != plan.Darwin {
		for _, tree := range b.facts.System.Trees {
			b.show(tree, false, "the system")
		}
		for path, content := range b.facts.System.SSHConfigs {
			b.Files = append(
				b.Files,
				plan.File{
					Path:    path,
					Content: content,
					Mode:    0o644,
					Reason:  "ssh refuses it unless root or the user owns it",
				},
			)
		}
	}
	noExec := !b.settings.Filesystem.TmpExec && !b.Root.Building
	for _, path := range []string{"/tmp", "/var/tmp"} {
		b.mount(
			plan.Mount{
				Kind:     plan.Tmpfs,
				Path:     path,
				Writable: true,
				NoExec:   noExec,
				Reason:   "private, and gone at exit",
			},
		)
	}
	if noExec {
		b.mount(
			plan.Mount{Kind: plan.Tmpfs, Path: execTmp, Writable: true, Reason: "$TMPDIR: private, and gone at exit"},
		)
	}
	return nil
}

func (b *builder) project() error {
	if b.Root.Building {
		b.Dir = "/"
		return nil
	}
	path := b.facts.Project.Path
	b.Dir = b.facts.Project.Cwd
	b.Project = plan.Project{Path: path, Source: cmp.Or(b.req.Copy, path), ReadOnly: b.settings.Filesystem.ReadOnly}
	if fspath.Within(b.User.Home, path) {
		return hint.With(
			fmt.Errorf("the home inside, %s, would lie in the project", b.User.Home),
			"choose another ASB_USER",
		)
	}
	if path == host.NoProject {
		b.mount(
			plan.Mount{
				Kind:     plan.Tmpfs,
				Path:     path,
				Writable: true,
				Reason:   "in place of a project: empty, and gone at exit",
			},
		)
		b.Project.ReadOnly = true // nothing lies behind it on the host, so there is nothing to keep or to watch
		return nil
	}
	if held := b.facts.Project.Holds; len(held) > 1 && !b.Project.ReadOnly && b.req.Copy == "" {
		b.warn(
			fmt.Sprintf("%s holds %d repositories, and all of them are writable: %s", path, len(held), text.Some(held)),
			"start in the one that you mean: -C "+text.Quote(filepath.Join(path, held[0])),
		)
	}
	b.mount(
		plan.Mount{
			Kind:     plan.Bind,
			Source:   b.Project.Source,
			Path:     path,
			Writable: !b.Project.ReadOnly,
			Reason:   "the project",
		},
	)
	if b.Platform != plan.Darwin {
		b.links = append(b.links, b.facts.Project.Links...)
	}
	return nil
}

func (b *builder) shares() error {
	shares := slices.Clone(b.facts.Shares)
	slices.SortStableFunc(shares, func(x, y host.Share) int { return cmp.Compare(x.Path, y.Path) })
	for _, share := range shares {
		writableAt := func(dir func(string) bool) bool {
			return slices.ContainsFunc(shares, func(s host.Share) bool { return s.Writable && dir(s.Path) })
		}
		outer, inView := b.showing(share.Path)
		switch {
		case share.Path == b.Project.Path && share.Writable && b.Project.ReadOnly:
			return hint.With(
				errors.New("the project is both read-only and a writable share"),
				"drop --read-only, or --rw %s",
				text.Quote(share.Path),
			)
		case share.Writable || !inView || !outer.Writable:
			b.show(share.Place, share.Writable, "shared")
		case outer.Path != share.Path && !writableAt(func(path string) bool { return path != share.Path && fspath.Within(path, share.Path) }):
			b.guard(plan.Guard{Kind: plan.ReadOnly, Path: share.Path, Reason: "shared read-only"})
		default:
			b.show(share.Place, false, "shared")
			if dir := filepath.Dir(share.Path); fspath.Within(dir, outer.Path) && dir != outer.Path {
				b.guard(plan.Guard{Kind: plan.Pin, Path: dir, Reason: "holds a read-only share"})
			}
		}
	}
	for _, socket := range b.facts.Sockets {
		m := plan.Mount{
			Kind:   plan.Bind,
			Source: socket.Path,
			Path:   socket.Path,
			File:   !socket.Mode.IsDir(),
			Socket: true,
			Reason: "a granted socket",
		}
		if outer, ok := b.showing(socket.Path); ok && !m.File {
			m.Writable, m.Source = outer.Writable, outer.Source+strings.TrimPrefix(socket.Path, outer.Path)
		}
		b.mount(m)
		b.links = append(b.links, socket.Links...)
	}
	for _, device := range b.facts.Devices {
		b.mount(
			plan.Mount{
				Kind:     plan.Device,
				Source:   device.Path,
				Path:     device.Path,
				Writable: true,
				File:     !device.Mode.IsDir(),
				Reason:   "a granted device",
			},
		)
		b.links = append(b.links, device.Links...)
	}
	return nil
}

// speltDir gives the command the working directory's name as the user's shell has it. A shell
// ignores one that does not lead there.
func (b *builder) speltDir() error {
	if spelt := b.facts.Project.SpeltCwd; spelt != "" && b.Platform != plan.Darwin && !b.Root.Building {
		b.setEnv("PWD", spelt)
	}
	return nil
}

// finishLinks makes the links that lead to what is shown, where no mount brings them along.
func (b *builder) finishLinks() error {
	slices.SortStableFunc(
		b.links,
		func(x, y host.Link) int { return cmp.Or(cmp.Compare(x.Path, y.Path), cmp.Compare(x.Rest, y.Rest)) },
	)
	var made []string
	for _, link := range b.links {
		_, private := b.private(link.Path)
		// A link at ~/.local would take all that lies under it out of the private home.
		if private && link.Rest != "" {
			target := fspath.From(filepath.Dir(link.Path), link.Target)
			link = host.Link{Path: filepath.Join(link.Path, link.Rest), Target: filepath.Join(target, link.Rest)}
		}
		m, covered := b.Covering(link.Path)
		holdsMount := slices.ContainsFunc(b.Mounts, func(m plan.Mount) bool { return fspath.Within(m.Path, link.Path) })
		switch {
		case holdsMount || fspath.WithinAny(link.Path, made) || covered && m.Kind != plan.Tmpfs && !m.Private:
			continue
		case private:
			path, _ := b.private(link.Path)
			b.Home.Points = append(b.Home.Points, plan.Point{Path: path, Target: link.Target})
		default:
			b.Links = append(b.Links, plan.Link{Path: link.Path, Target: link.Target})
		}
		made = append(made, link.Path)
	}
	slices.SortStableFunc(b.Files, func(x, y plan.File) int { return cmp.Compare(x.Path, y.Path) })
	return nil
}

func (b *builder) lend() error {
	b.Lent.State = string(b.facts.State)
	for _, m := range b.Mounts {
		if m.Kind == plan.Bind && m.Writable && !m.File && !fspath.Within(m.Source, string(b.facts.State)) &&
			!fspath.Within(m.Source, b.req.Scratch) {
			b.Lent.Roots = append(b.Lent.Roots, m.Source)
		}
	}
	return nil
}
