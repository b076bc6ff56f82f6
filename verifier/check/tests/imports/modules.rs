//! Reads a crate's modules, and resolves each path in them to the module that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};

/// The segments of a path. Those of a module start with `crate`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    imported: Vec<(String, Segments)>,
    globs: Vec<Segments>,
    /// The paths in its code and its private imports.
    used: BTreeSet<Segments>,
    re_exported: BTreeSet<Segments>,
}

#[derive(Default)]
pub struct Crate(BTreeMap<Segments, Module>);

#[derive(Clone, Copy)]
enum Target<'a> {
    Module(&'a [String]),
    ItemOf(&'a [String]),
}

/// The lookups under way, since glob imports may lead back to where they started.
type Lookups<'a> = Vec<(&'a [String], &'a str)>;

impl Crate {
    pub fn read(folder: &Path) -> Crate {
        Crate::new(&read(&folder.join("lib.rs")), folder)
    }

    /// A crate whose modules are all inline.
    pub fn parse(source: &str) -> Crate {
        Crate::new(&syn::parse_file(source).unwrap().items, Path::new(""))
    }

    fn new(items: &[Item], folder: &Path) -> Crate {
        let mut modules = Crate::default();
        modules.add(vec!["crate".to_owned()], items, folder.to_owned());
        modules
    }

    fn add(&mut self, path: Segments, items: &[Item], folder: PathBuf) {
        let mut module = Module::default();
        for item in items {
            let (name, attributes) = header(item);
            match item {
                _ if is_test(attributes) => {}
                Item::Mod(child) => {
                    let name = child.ident.to_string();
                    let inner = folder.join(&name);
                    let items = match &child.content {
                        Some((_, items)) => items,
                        None if inner.join("mod.rs").exists() => &read(&inner.join("mod.rs")),
                        None => &read(&inner.with_extension("rs")),
                    };
                    self.add([path.clone(), vec![name]].concat(), items, inner);
                }
                _ => {
                    module.defined.extend(name.map(ToString::to_string));
                    module.visit_item(item);
                }
            }
        }
        self.0.insert(path, module);
    }

    /// Each path that leads into this crate, between the module that has it and the one it names.
    pub fn uses(&self) -> impl Iterator<Item = (&[String], &[String], &[String])> {
        self.0.iter().flat_map(move |(user, module)| {
            let paths = module.used.union(&module.re_exported);
            paths.filter_map(move |path| {
                let definer = match self.resolve(user, path, &mut Vec::new())? {
                    // A lone word in code is a variable, and naming an ancestor uses nothing yet.
                    Target::Module(named) if path.len() == 1 || user.starts_with(named) => None,
                    Target::Module(definer) | Target::ItemOf(definer) => Some(definer),
                }?;
                let is_passed_up = definer.starts_with(user) && !module.used.contains(path);
                (!is_passed_up).then_some((&user[..], &path[..], definer))
            })
        })
    }

    fn resolve<'a>(
        &'a self,
        start: &'a [String],
        path: &'a [String],
        lookups: &mut Lookups<'a>,
    ) -> Option<Target<'a>> {
        let mut target = Target::Module(start);
        for (index, name) in path.iter().enumerate() {
            let Target::Module(module) = target else {
                break;
            };
            target = match name.as_str() {
                "crate" => Target::Module(&module[..1]),
                "super" => Target::Module(&module[..module.len() - 1]),
                "self" => target,
                // A function may have the name of a module, but cannot have a segment after it.
                _ if index + 1 < path.len() => {
                    (self.child(module, name)).or_else(|| self.find(module, name, lookups))?
                }
                _ => match self.find(module, name, lookups) {
                    // A macro may have defined it.
                    None if index > 0 && !self.0[module].imports(name) => Target::ItemOf(module),
                    found => found?,
                },
            };
        }
        Some(target)
    }

    fn child(&self, parent: &[String], name: &str) -> Option<Target<'_>> {
        let path = [parent, &[name.to_owned()]].concat();
        Some(Target::Module(self.0.get_key_value(&path)?.0))
    }

    fn find<'a>(
        &'a self,
        path: &'a [String],
        name: &'a str,
        lookups: &mut Lookups<'a>,
    ) -> Option<Target<'a>> {
        let module = &self.0[path];
        if module.defined.contains(name) {
            return Some(Target::ItemOf(path));
        }
        if lookups.contains(&(path, name)) {
            return None;
        }
        lookups.push((path, name));
        let target = match module.imported.iter().find(|(alias, _)| alias == name) {
            Some((_, import)) => self.resolve(path, import, lookups),
            None => self.child(path, name).or_else(|| {
                let mut globs = module.globs.iter();
                globs.find_map(|glob| match self.resolve(path, glob, lookups)? {
                    Target::Module(source) => self.find(source, name, lookups),
                    Target::ItemOf(_) => None,
                })
            }),
        };
        lookups.pop();
        target
    }
}

impl Module {
    fn imports(&self, name: &str) -> bool {
        self.imported.iter().any(|(alias, _)| alias == name)
    }

    fn import(&mut self, mut path: Segments, tree: &UseTree, is_public: bool) {
        match tree {
            UseTree::Path(prefix) => {
                path.push(prefix.ident.to_string());
                return self.import(path, &prefix.tree, is_public);
            }
            UseTree::Group(group) => {
                let trees = group.items.iter();
                return trees.for_each(|tree| self.import(path.clone(), tree, is_public));
            }
            UseTree::Glob(_) => self.globs.push(path.clone()),
            UseTree::Name(leaf) => {
                path.extend((leaf.ident != "self").then(|| leaf.ident.to_string()));
                let name = path[path.len() - 1].clone();
                self.imported.push((name, path.clone()));
            }
            UseTree::Rename(leaf) => {
                path.push(leaf.ident.to_string());
                self.imported.push((leaf.rename.to_string(), path.clone()));
            }
        }
        match is_public {
            true => self.re_exported.insert(path),
            false => self.used.insert(path),
        };
    }

    /// Takes each run of words joined by `::` in a macro's unparsed tokens for a path.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut gap) = (Vec::new(), String::new());
        for token in tokens {
            match token {
                TokenTree::Ident(word) => {
                    if gap != "::" {
                        self.used.insert(std::mem::take(&mut path));
                    }
                    // After a single dot comes a field or a method.
                    path.extend((gap != ".").then(|| word.to_string()));
                    gap.clear();
                }
                TokenTree::Punct(mark) => gap.push(mark.as_char()),
                TokenTree::Literal(_) => gap = " ".to_owned(),
                TokenTree::Group(group) => {
                    gap.clear();
                    self.scan(group.stream());
                }
            }
        }
        self.used.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_public = !matches!(item.vis, Visibility::Inherited);
        self.import(Vec::new(), &item.tree, is_public);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_test(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|it| it.ident.to_string());
        self.used.insert(segments.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }

    /// `pub(in crate::a)` uses nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn read(file: &Path) -> Vec<Item> {
    let text = std::fs::read_to_string(file);
    let text = text.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap().items
}

/// The name that an item defines, and its attributes.
fn header(item: &Item) -> (Option<&syn::Ident>, &[Attribute]) {
    match item {
        Item::Const(it) => (Some(&it.ident), &it.attrs),
        Item::Enum(it) => (Some(&it.ident), &it.attrs),
        Item::Fn(it) => (Some(&it.sig.ident), &it.attrs),
        Item::Impl(it) => (None, &it.attrs),
        Item::Macro(it) => (it.ident.as_ref(), &it.attrs),
        Item::Mod(it) => (None, &it.attrs),
        Item::Static(it) => (Some(&it.ident), &it.attrs),
        Item::Struct(it) => (Some(&it.ident), &it.attrs),
        Item::Trait(it) => (Some(&it.ident), &it.attrs),
        Item::Type(it) => (Some(&it.ident), &it.attrs),
        Item::Union(it) => (Some(&it.ident), &it.attrs),
        Item::Use(it) => (None, &it.attrs),
        _ => (None, &[]),
    }
}

fn is_test(attributes: &[Attribute]) -> bool {
    let mut lists = attributes.iter().flat_map(|it| it.meta.require_list());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}
