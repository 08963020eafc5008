create alias slowly for 'shop.Delays.slowly';
create table basket (item varchar primary key, cents int not null);
insert into basket values ('tea', 450), ('teapot', 2400);
